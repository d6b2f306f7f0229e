// A numeral as VoiceXML writes it: no commas or leading zeros, and a digit on both sides of any point.
const plain = (text) => String(text).replace(/[,+ ]|\.$/g, "").replace(/^(-?)0*(?=\d)/, "$1").replace(/^(-?)\./, "$10.");
