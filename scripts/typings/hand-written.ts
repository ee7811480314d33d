import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { posix } from "node:path";
import type * as TypeScript from "typescript";
import type { Files } from "./files.ts";

// `import` would first scan the whole compiler for its exports.
const ts = createRequire(import.meta.url)("typescript") as typeof TypeScript;

function declarationOf(fileName: string): string {
  const { outputText, diagnostics = [] } = ts.transpileDeclaration(readFileSync(fileName, "utf8"), {
    fileName,
    reportDiagnostics: true,
    compilerOptions: { stripInternal: true, target: ts.ScriptTarget.ES2023, newLine: ts.NewLineKind.LineFeed },
  });
  if (diagnostics.length === 0) return outputText;
  const host: TypeScript.FormatDiagnosticsHost = {
    getCanonicalFileName: (name) => name,
    getCurrentDirectory: () => "",
    getNewLine: () => "\n",
  };
  throw new Error(`A public file needs explicit types.\n${ts.formatDiagnostics(diagnostics, host)}`);
}

/** The declarations of these files of `src`, and of all that those declarations import. */
export function handWrittenDeclarations(entries: readonly string[]): Files {
  const files: Files = {};
  // A map's iterator goes on to the entries that are added on the way.
  const routes = new Map(entries.map((entry) => [entry, entry]));
  for (const [source, route] of routes) {
    const text = declarationOf(source);
    const { importedFiles, typeReferenceDirectives } = ts.preProcessFile(text);
    for (const { fileName } of [...importedFiles, ...typeReferenceDirectives]) {
      const path = posix.join(posix.dirname(source), fileName);
      if (!fileName.startsWith(".") || !/^src\/.*\.ts$/.test(path))
        throw new Error(`The public types reach "${fileName}", which users may not have: ${route}`);
      if (!routes.has(path)) routes.set(path, `${route} -> ${path}`);
    }
    files[source.replace(/^src\/(.*)\.ts$/, "types/$1.d.ts")] = importedFiles.reduce(
      (rewritten, { fileName }) => rewritten.replaceAll(`"${fileName}"`, `"${fileName.replace(/\.ts$/, ".js")}"`),
      text,
    );
  }
  return files;
}
