import { permissionsFor } from "../../engine/permissions.ts";
import { WORKSPACE } from "../../kinds/workspace/spec.ts";
import { sharedLocationOf } from "../../stores/location.ts";
import { DYNAMODB_STATE_ACTIONS } from "../../stores/permissions.ts";
import { readInput } from "../input.ts";
import { EXIT, type Options } from "../options.ts";
import { reading } from "../session.ts";
import { printJson, printLog } from "../terminal.ts";

export async function iamPolicy(options: Options & { readonly readOnly?: boolean }): Promise<number> {
  const { resources, companions } = await readInput(options, "accept");
  // The state plays no part, and may not be readable until this policy is in place.
  return reading({ ...options, state: undefined, stack: undefined }, companions, async ({ runtime }) => {
    const { read, write } = await permissionsFor(runtime, resources);
    if (resources.some(({ kind }) => kind === WORKSPACE))
      printLog(["What Workspaces need depends on their modules, and is left out."]);
    const table = sharedLocationOf(options.state ?? "")?.table;
    const { read: reads, write: writes, create } = DYNAMODB_STATE_ACTIONS;
    const stateActions = options.readOnly ? reads : [...reads, ...writes, ...create];
    const statements = [
      { Sid: "Read", Effect: "Allow", Action: read, Resource: "*" },
      { Sid: "Write", Effect: "Allow", Action: options.readOnly ? [] : write, Resource: "*" },
      {
        Sid: "State",
        Effect: "Allow",
        Action: table ? stateActions : [],
        Resource: `arn:*:dynamodb:*:*:table/${table}`,
      },
    ];
    printJson({ Version: "2012-10-17", Statement: statements.filter(({ Action }) => Action.length > 0) });
    return EXIT.done;
  });
}
