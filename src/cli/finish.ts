import { InvalidInput } from "../manifests/diagnostic.ts";
import { UserError } from "../model/user-error.ts";
import { EXIT } from "./options.ts";
import { printError, printJson } from "./terminal.ts";

/** Each command is loaded only when it runs, which keeps `--help` and `--version` quick. */
export async function finish(options: { readonly json?: boolean }, command: () => Promise<number>): Promise<void> {
  try {
    process.exitCode = await command();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    printError(error.message);
    if (options.json)
      printJson({ error: error.message, diagnostics: error instanceof InvalidInput ? error.diagnostics : [] });
    process.exitCode = EXIT.failed;
  }
}
