import { abridged } from "../../model/collections.ts";
import type { PlanRequest, RemovalRequest } from "../../model/kind.ts";
import type { Plan, Step } from "../../model/step.ts";
import { isKnown } from "../../model/values.ts";
import type { LiveWorkspace } from "./observe.ts";
import { type Creation, privateStateOf } from "./private-state.ts";
import type { Scrubber } from "./secrets/scrubber.ts";
import type { WorkspaceSpec } from "./spec.ts";

export type Operation = "apply" | "destroy" | "push";

export interface Write {
  readonly operation: Operation;
  readonly scrubber?: Scrubber;
  readonly plan?: Uint8Array;
  readonly creates?: readonly Creation[];
}

function stepOf({ toolName, scrubber, saved }: LiveWorkspace, operation: Operation): Omit<Step<Write>, "summary"> {
  const call = `${toolName} ${operation === "push" ? "state push" : operation}`;
  return {
    id: operation,
    effect: "update",
    call,
    request: { operation, scrubber, plan: saved?.file, creates: saved?.creates },
    changes: [],
    showsWithin: 0,
  };
}

function planPush(live: LiveWorkspace): Plan<Write> {
  const step = { ...stepOf(live, "push"), summary: `give the ${live.pushTo} backend the state that evenkeel holds` };
  return { steps: [step], notes: ["the module is planned once its backend has the state"] };
}

export function planWorkspace({
  spec,
  live: present,
  creationContext,
  privateState,
}: PlanRequest<WorkspaceSpec, LiveWorkspace>): Plan<Write> {
  const live = present ?? creationContext;
  if (live?.pushTo) return planPush(live);
  const { saved, withheld = [] } = live ?? {};
  const notes =
    withheld.length > 0 ? [`these outputs hold a secret, so they are not shown: ${withheld.join(", ")}`] : [];
  if (!live || !saved) return { steps: [], notes };
  const step: Step<Write> = {
    ...stepOf(live, "apply"),
    effect: present ? "update" : "create",
    summary: `apply its plan: ${saved.summary}`,
    changes: saved.changes,
    provisional: saved.provisional,
    contentHash: saved.contentHash,
    commit: saved.commit,
    loses: saved.destroys.length > 0 ? abridged(saved.destroys) : undefined,
    lossKey: saved.lossKey,
    completesCreation: !privateStateOf(privateState).applied,
  };
  return {
    steps: [step],
    notes,
    changing: isKnown(spec) ? saved.outputs.map((name) => `outputs.${name}`) : ["outputs"],
  };
}

export function planDestruction({ live }: RemovalRequest<WorkspaceSpec, LiveWorkspace>): Plan<Write> {
  if (live.pushTo) return planPush(live);
  const { resources } = live;
  const step: Step<Write> = {
    ...stepOf(live, "destroy"),
    effect: "delete",
    summary: "destroy all that is in its state",
    changes: resources.map((path) => ({ path, from: "(as it is)", to: null })),
    loses: resources.length > 0 ? abridged(resources) : undefined,
    lossKey: live.destructionKey,
  };
  return { steps: [step] };
}
