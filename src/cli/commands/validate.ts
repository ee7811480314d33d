import { formatDiagnostic, InvalidInput } from "../../manifests/diagnostic.ts";
import { count } from "../../model/text.ts";
import { checkValues } from "../../stack/provider/check-values.ts";
import { inputSummaryOf, readInput, refuseBlockedClaims } from "../input.ts";
import { EXIT, type Options } from "../options.ts";
import { printJson, printLog, printResult } from "../terminal.ts";

export async function validate(options: Options): Promise<number> {
  const loaded = await readInput({ ...options, offline: true, allWarnings: true, missingSecrets: "warn" }, "warn");
  refuseBlockedClaims(loaded);
  const { resources, diagnostics } = loaded;
  const { count: providerBacked, errors } = await checkValues(options, loaded);
  if (errors?.length) {
    printLog(errors.map((error) => ({ text: formatDiagnostic(error), style: "red" })));
    throw new InvalidInput(`The manifests have ${count(errors.length, "error")}.`, [...diagnostics, ...errors]);
  }
  const valuesChecked = providerBacked > 0 ? errors !== undefined : undefined;
  if (valuesChecked === false)
    printLog([
      `The values of ${count(providerBacked, "provider-backed resource")} were not checked, only the fields and their types. ` +
        'To check them, run "evenkeel provider install", or pass --aws-provider.',
    ]);
  if (options.json) {
    printJson({ resources: resources.map(({ address }) => ({ address })), ...inputSummaryOf(loaded), valuesChecked });
  } else {
    const warnings = diagnostics.length > 0 ? `, with ${count(diagnostics.length, "warning")}` : "";
    printResult([`${count(resources.length, "resource")} valid${warnings}.`]);
  }
  return EXIT.done;
}
