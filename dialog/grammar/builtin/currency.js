// "UUUmm.nn". A symbol in the sum gives the currency. The loader defines the codes `dollar` and `cent`.
function money(sum, code = "", cents) {
  const [, before, whole, part = "", after] = /^([^\d.]?)0*(\d*)(?:\.(\d*))?(\D?)$/.exec(String(sum).replaceAll(",", ""));
  const symbol = before || after;
  if (symbol) code = { $: dollar, "£": "GBP", "€": "EUR", "¥": "JPY", "₹": "INR" }[symbol];
  return code + (whole || 0) + "." + (cents ? String(parseInt(cents)).padStart(2, "0") : part.padEnd(2, "0"));
}
