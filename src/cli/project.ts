import type { Command } from "commander";
import { formatDiagnostic, InvalidInput } from "../manifests/diagnostic.ts";
import { systemClock } from "../model/clock.ts";
import { withProjectDefaults } from "../stack/project/defaults.ts";
import type { ProjectKey } from "../stack/project/schema.ts";
import { unreadProjectFiles } from "../stack/project/unread.ts";
import { finish } from "./finish.ts";
import { jsonLog } from "./json-log.ts";
import type { Options } from "./options.ts";
import { markdownErrorLines } from "./render/markdown.ts";
import { printLog, printResult } from "./terminal.ts";

/** A command takes a key if it has that flag. Any that reads manifests needs to know which ProviderConfigs have a profile. */
const FLAG_OF: Readonly<Record<ProjectKey, string>> = {
  state: "--state",
  stack: "--stack",
  serve: "--serve",
  compose: "--compose",
  providerConfigs: "--exclude",
  exclude: "--exclude",
  approvals: "--approve",
};

function usesOwnState({ sandbox, cluster, graph }: Options): boolean {
  return !sandbox && !graph && !cluster;
}

function fillIn(command: Command, options: Options): void {
  const flags = new Set(command.options.map(({ long }) => long));
  // There the flag chooses what is printed: the claims' resources, in place of the programs'.
  if (command.name() === "synth") flags.delete("--compose");
  const taken = (Object.keys(FLAG_OF) as ProjectKey[]).filter((key) => flags.has(FLAG_OF[key]));
  const mayMove = command.parent?.name() === "state" && command.name() === "import";
  const settings = withProjectDefaults({ ...options, ...(mayMove && { mayMove }) }, taken);
  for (const [name, value] of Object.entries(settings)) command.setOptionValue(name, value);

  const { file } = settings.project;
  const isDefault = taken.includes("state") && settings.state === undefined && usesOwnState(options);
  const unread = unreadProjectFiles(options.file ?? [], file !== undefined, isDefault);
  if (unread.some(({ severity }) => severity === "error"))
    throw new InvalidInput("This may not be the state that you mean. Nothing was done.", unread);
  const warnings = unread.map(formatDiagnostic);
  // A watch logs JSON lines, and names the file each time that it loads it.
  if (command.name() === "watch")
    for (const message of warnings) jsonLog(systemClock)("warn", "diagnostic", { message });
  else
    printLog([
      ...(file ? [{ text: file.use, style: "dim" } as const] : []),
      ...warnings.map((text) => ({ text, style: "yellow" }) as const),
    ]);
}

/** Fills in a command's flags from the project file. If that has errors, it reports them and returns false. */
export async function useProjectFile(command: Command): Promise<boolean> {
  const options = command.opts<Options>();
  try {
    fillIn(command, options);
    return true;
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    const { message, diagnostics } = error;
    printLog(diagnostics.map((found) => ({ text: formatDiagnostic(found), style: "red" })));
    if (options.markdown) printResult(markdownErrorLines(message, { diagnostics: [...diagnostics], skippedKinds: [] }));
    await finish(options, () => Promise.reject(error));
    return false;
  }
}
