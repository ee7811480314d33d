import type { Accounts } from "../../aws/accounts.ts";
import { endpointKindOf } from "../../aws/aws.ts";
import type { Address } from "../../model/address.ts";
import { Failure } from "../../model/failure.ts";
import { digestOf } from "../../model/json.ts";
import type { Kind } from "../../model/kind.ts";
import { UserError } from "../../model/user-error.ts";
import type { WorkspaceHost } from "./host.ts";
import { thisMachine } from "./machine.ts";
import type { LiveWorkspace } from "./observe.ts";
import { planDestruction, planWorkspace, type Write } from "./plan.ts";
import { privateStateOf } from "./private-state.ts";
import { TofuRunner } from "./runner.ts";
import { concealManifest } from "./secrets/conceal.ts";
import { WORKSPACE, type WorkspaceSpec } from "./spec.ts";
import { afterRun, isStillRunning } from "./state/recover.ts";
import { isEmpty, NO_STATE, parseState } from "./state/state-file.ts";

const REFUSAL = {
  class: "permanent",
  message: "Workspaces are switched off here",
  remedy: "They run their authors' code, so they must be allowed.",
} as const;

/** Keeps the state of a Workspace that is to outlive its record, and says where it is. */
export async function exportWorkspaceState(
  keep: WorkspaceHost["keep"],
  address: Address,
  stored: unknown,
  machine = thisMachine,
): Promise<string | undefined> {
  const { running } = privateStateOf(stored);
  const here = running?.host === machine.hostname() ? running : undefined;
  if (here && isStillRunning(machine, here))
    throw new UserError(`An apply of ${address} is still running. Wait for it to end.`);
  const { state, backend } = here ? afterRun(privateStateOf(stored), here) : privateStateOf(stored);
  if (state !== undefined && !isEmpty(parseState(state) ?? NO_STATE))
    return `its state is kept in ${await keep(address, state)}`;
  return backend && `its state stays in its ${backend} backend`;
}

/** Without a host, every Workspace is refused. */
export function workspaceKind(
  { clock, tally }: Accounts,
  { workspaces: host }: { readonly workspaces?: WorkspaceHost },
): Kind<WorkspaceSpec, LiveWorkspace, Write> {
  const runner = host && new TofuRunner(host, clock, tally);
  const refuse = (): Promise<never> => Promise.reject(new Failure(REFUSAL));
  return {
    name: WORKSPACE,
    isTaggable: () => false,
    locate: async () => ({ endpoint: host?.sandboxed ? "local" : endpointKindOf(host?.environment.AWS_ENDPOINT_URL) }),
    // Two Workspaces may share a name, each with a state of its own.
    identify: (spec) => ({ alias: digestOf(spec), description: `the state of the workspace ${spec.name}` }),
    conceal: { manifest: concealManifest, spec: (spec) => spec },
    hasUnmarkedSecrets: true,
    readsSecrets: true,
    observe: (request) => runner?.observe(request) ?? refuse(),
    plan: planWorkspace,
    planDeletion: planDestruction,
    exportState: async (address, privateState) =>
      host && exportWorkspaceState(host.keep, address, privateState, host.machine),
    apiOf: ({ call }) => ({ service: "workspace", action: call, isLocal: true }),
    send: ({ request }, context) => runner?.send(request, context) ?? refuse(),
  };
}
