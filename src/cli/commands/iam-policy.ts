import { WORKSPACE } from "../../kinds/workspace/spec.ts";
import { MANAGED_POLICY_SIZE, type PolicyDocument, policyFor, sizeOf, splitPolicy } from "../../stack/iam-policy.ts";
import { providerPermissionLines } from "../../stack/provider/permissions.ts";
import { sharedLocationOf } from "../../stores/state-url.ts";
import { readInput, refuseBlockedClaims } from "../input.ts";
import { EXIT, type Options } from "../options.ts";
import { reading } from "../session.ts";
import { printJson, printLog, warningLines } from "../terminal.ts";

interface PolicyFlags extends Options {
  readonly readOnly?: boolean;
  readonly split?: boolean;
}

function warnIfTooLarge(document: PolicyDocument): void {
  if (sizeOf(document) <= MANAGED_POLICY_SIZE) return;
  const text =
    `warning: this policy has ${sizeOf(document)} characters, and a managed policy holds ${MANAGED_POLICY_SIZE}. ` +
    `Add --split to print it as ${splitPolicy(document).length} policies.`;
  printLog([{ text, style: "yellow" }]);
}

export async function iamPolicy(options: PolicyFlags): Promise<number> {
  const input = await readInput({ ...options, offline: true }, "accept");
  refuseBlockedClaims(input);
  const { resources, configSources } = input;
  // The state plays no part, and may not be readable until this policy is in place.
  return reading({ ...options, state: undefined, stack: undefined }, configSources, async ({ runtime }) => {
    const stateTable = sharedLocationOf(options.state ?? "")?.table;
    const { document, leftOut, risks } = await policyFor(runtime, resources, {
      readOnly: options.readOnly,
      stateTable,
    });
    if (resources.some(({ kind }) => kind === WORKSPACE))
      printLog(["What Workspaces need depends on their modules, and is left out."]);
    printLog(await providerPermissionLines(resources, options.readOnly));
    if (leftOut.length > 0) {
      printLog([
        `Cloud Control may need these to read, but they allow more than reading, so they are left out: ${leftOut.join(", ")}.`,
        "If a read is denied or incomplete, allow the action on the resource concerned.",
      ]);
    }
    printLog(warningLines(risks.map((risk) => `this policy allows ${risk}. Narrow it, or add a Deny.`)));
    if (!options.split) warnIfTooLarge(document);
    printJson(options.split ? splitPolicy(document) : document);
    return EXIT.done;
  });
}
