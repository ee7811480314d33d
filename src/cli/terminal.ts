import { type Diagnostic, formatDiagnostic } from "../manifests/diagnostic.ts";

/** Controls, and the marks that reorder text: either could make a plan look like something that it is not. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

export type Style = keyof typeof STYLES;

/** One line of output. Its text may come from a manifest or from AWS, so it is escaped when printed. */
export type Line = string | { readonly text: string; readonly style?: Style };

function escaped(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function render(lines: readonly Line[], stream: NodeJS.WriteStream): string {
  const colour = stream.isTTY && stream.hasColors();
  const rendered = (line: Line): string => {
    const { text, style } = typeof line === "string" ? { text: line, style: undefined } : line;
    return colour && style ? `\u001b[${STYLES[style]}m${escaped(text)}\u001b[0m` : escaped(text);
  };
  return lines.map((line) => `${rendered(line)}\n`).join("");
}

/** Results go to standard output. */
export function printResult(lines: readonly Line[]): void {
  process.stdout.write(render(lines, process.stdout));
}

export function printJson(value: unknown): void {
  printResult(JSON.stringify(value, null, 2).split("\n"));
}

/** Progress and diagnostics go to standard error. */
export function printLog(lines: readonly Line[]): void {
  process.stderr.write(render(lines, process.stderr));
}

export function printError(message: string): void {
  const [first, ...rest] = message.split("\n");
  printLog([{ text: `error: ${first}`, style: "red" }, ...rest]);
}

/** Pads every column but the last to its widest cell. */
export function columns(rows: readonly (readonly string[])[], indent = ""): string[] {
  const widths: number[] = [];
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return rows.map((row) => (indent + row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join("  ")).trimEnd());
}

export function warningLines(warnings: readonly string[]): Line[] {
  return warnings.map((warning) => ({ text: `warning: ${warning}`, style: "yellow" }));
}

export function diagnosticLine(diagnostic: Diagnostic): Line {
  return { text: formatDiagnostic(diagnostic), style: diagnostic.severity === "error" ? "red" : "yellow" };
}
