// "hhmmx". Minutes below zero come before the hour. The period is a, p, h, ? or a part of the day.
function time(hour, minutes = 0, period = "?") {
  hour = +hour;
  if (minutes < 0) {
    // "Ten to twelve pm" is said of both noon and midnight.
    if (hour == 12) period = { a: "?", p: "?", noon: "a", afternoon: "a" }[period] ?? period;
    hour = hour - 1 || 12;
    minutes += 60;
  }
  if (hour > 12 || !hour) period = "h";
  if (period == "night") period = hour > 4 && hour < 12 ? "p" : "a";
  if (period == "evening") period = hour < 12 ? "p" : "a";
  return String(hour * 100 + +minutes).padStart(4, "0") + ({ morning: "a", noon: "p", afternoon: "p" }[period] ?? period);
}

// A time in one word, such as 17:30 or 5pm. A leading zero shows the 24-hour clock.
function typed(text, period) {
  const [, hour, minutes, suffix] = /^(\d\d??)[:.]?(\d\d)?(?:([ap])\.?m)?$/.exec(text);
  return time(hour, minutes, suffix ?? period ?? (hour[0] == "0" ? "h" : "?"));
}
