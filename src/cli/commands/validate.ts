import { inputSummaryOf, readInput } from "../input.ts";
import { EXIT, type Options } from "../options.ts";
import { count, printJson, printResult } from "../terminal.ts";

export async function validate(options: Options): Promise<number> {
  const loaded = await readInput({ ...options, offline: true, missingSecrets: "warn" }, "warn");
  const { resources, diagnostics } = loaded;
  if (options.json) {
    printJson({ resources: resources.map(({ address }) => ({ address })), ...inputSummaryOf(loaded) });
  } else {
    const warnings = diagnostics.length > 0 ? `, with ${count(diagnostics.length, "warning")}` : "";
    printResult([`${count(resources.length, "resource")} valid${warnings}.`]);
  }
  return EXIT.done;
}
