import { OWNER_TAG, type RemovalRequest } from "../../../model/kind.ts";
import type { Plan } from "../../../model/step.ts";
import { THIS_STACK } from "../../shared/tags.ts";
import { objectIn } from "../compare/fields.ts";
import type { KindRules } from "../identity.ts";
import type { Live } from "../live.ts";
import type { ProviderSpec } from "../spec.ts";
import { stepOf, type Write } from "../write.ts";

type Request = RemovalRequest<ProviderSpec, Live>;

export function waitingFor({ activity }: Live): string | undefined {
  return activity && `it to finish ${activity}`;
}

export function planDeletion({ facts, rules }: KindRules, { live, replacement }: Request): Plan<Write> {
  const { instance: prior } = live;
  if (!prior) return { steps: [] };
  const summary = `delete the ${facts.name} ${rules.externalNameOf(prior.state)}`;
  const loses = rules.losesNothing ? undefined : "the resource, and any data that it holds";
  return {
    steps: [stepOf({ type: "delete", prior }, { summary, changes: [], loses })],
    waitingFor: waitingFor(live),
    allowsSuccessor: replacement && rules.canCoexist?.(prior.state, replacement.arguments),
  };
}

export function planRelease({ live }: Request): Plan<Write> {
  const { instance: prior } = live;
  const { [OWNER_TAG]: ownerTag, ...tags } = objectIn(prior?.state.tags);
  if (!prior || ownerTag === undefined) return { steps: [] };
  const changes = [{ path: `tags.${OWNER_TAG}`, from: THIS_STACK, to: null }];
  const step = stepOf(
    { type: "patch", prior, arguments: { tags } },
    { id: "release", summary: "remove the owner tag", changes },
  );
  return { steps: [step], waitingFor: waitingFor(live) };
}
