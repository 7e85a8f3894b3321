// Hands the user a file.

/** How long the browser has to start a download, in milliseconds. */
const PATIENCE = 60_000;
/** A spreadsheet runs a cell that starts so, unless it is only a number. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
const NUMBER = /^[-+][$€£¥]?\d[\d,.]*%?$/;

/** Whatever it holds, it has a type that no browser would show or run. @param {string} name @param {BlobPart} content */
export function save(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), PATIENCE);
}

/** With a byte-order mark, by which Excel knows UTF-8. @param {string[][]} rows */
export function csv(rows) {
  /** @param {string} cell */
  const field = (cell) => {
    const text = FORMULA.test(cell) && !NUMBER.test(cell) ? `'${cell}` : cell;
    // Some spreadsheets part cells at a semicolon.
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return `\ufeff${rows.map((row) => `${row.map(field).join(",")}\r\n`).join("")}`;
}
