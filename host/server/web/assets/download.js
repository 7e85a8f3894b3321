// Hands the user a file.

/** How long the browser has to start a download, in milliseconds. */
const START_TIMEOUT = 60_000;
/** A spreadsheet runs a cell that starts so, unless it is only a number. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
const NUMBER = /^[-+][$€£¥]?\d[\d,.]*%?$/;

/**
 * Downloads `content`, under a type that no browser would show or run, whatever it holds.
 * @param {string} name @param {BlobPart} content
 */
export function save(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), START_TIMEOUT);
}

/** `rows` as CSV, with a byte-order mark so that Excel reads it as UTF-8. @param {string[][]} rows */
export function csv(rows) {
  /** @param {string} cell */
  const field = (cell) => {
    const text = FORMULA.test(cell) && !NUMBER.test(cell) ? `'${cell}` : cell;
    // Some spreadsheets part cells at a semicolon.
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return `\ufeff${rows.map((row) => `${row.map(field).join(",")}\r\n`).join("")}`;
}
