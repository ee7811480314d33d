import { expect } from "vitest";
import { codeBlocksOf } from "./markdown.ts";
import type { Terminal } from "./terminal.ts";

/** A line of only `...` stands for any number of lines. Within a line, `...` stands for any text. */
export function patternOf(shown: readonly string[]): RegExp {
  const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const lines = shown.map((line) => (line === "..." ? "(.*\\n)*" : `${line.split("...").map(literal).join(".*")}\\n`));
  return new RegExp(`^${lines.join("")}$`);
}

/** Saves each file that a page shows, and gives `type` each command of its console blocks, with the output that is shown. */
export async function follow(
  page: string,
  terminal: Terminal,
  type: (command: string, output: RegExp) => Promise<unknown>,
): Promise<void> {
  for (const { language, text } of codeBlocksOf(page)) {
    if (language !== "console") {
      const [, name] = /^(?:#|\/\/) (\S+)\n/.exec(text) ?? [];
      if (!name) throw new Error(`This block does not start with its file's name:\n${text}`);
      terminal.save(name, text);
      continue;
    }
    for (const entry of text.split(/^\$ /m).slice(1)) {
      const [command = "", ...shown] = entry.trimEnd().split("\n");
      await type(command, patternOf(shown));
    }
  }
}

/** Runs a command to its end, checks what it printed, and returns its exit status. */
export async function run(terminal: Terminal, command: string, output: RegExp): Promise<number | string> {
  const job = terminal.start(command.split(" "));
  const status = await job.ended;
  expect(job.printed(), command).toMatch(output);
  return status;
}
