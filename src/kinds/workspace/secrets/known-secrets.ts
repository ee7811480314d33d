// The log of an apply that outlived evenkeel is read by a later run, whose secrets may not be the same.

import { canonicalJson } from "../../../model/json.ts";
import type { WorkspaceHost } from "../host.ts";
import { thisMachine } from "../machine.ts";
import { type PrivateState, specToDestroyWith } from "../private-state.ts";
import type { WorkspaceSpec } from "../spec.ts";
import { textOf } from "../tofu/environment.ts";
import { addDeclaredCredentials } from "./conceal.ts";
import { Scrubber } from "./scrubber.ts";

export interface KnownSecrets {
  readonly scrubber: Scrubber;
  /** False if the apply had a secret that has since changed or gone, and so cannot be scrubbed. */
  isComplete(): boolean;
}

/** Null for one that cannot be read, which must not block the recovery of the state. */
function secretsOf(
  { files, varFiles, env }: WorkspaceSpec,
  host: WorkspaceHost,
  scrubber: Scrubber,
): (string | null)[] {
  const contents = [...files, ...varFiles, ...env].flatMap(({ content }) => ("text" in content ? [] : content));
  return contents.map((content) => {
    try {
      return textOf(content, host, scrubber);
    } catch {
      return null;
    }
  });
}

/** For the apply that starts at this time. Undefined if it has no secrets. */
export function secretsHashOf(spec: WorkspaceSpec, host: WorkspaceHost, startedAt: number): string | undefined {
  const secrets = secretsOf(spec, host, new Scrubber());
  return secrets.length > 0
    ? (host.machine ?? thisMachine).slowHash(canonicalJson(secrets), `${startedAt}`)
    : undefined;
}

export function knownSecretsOf(latest: WorkspaceSpec, privateState: PrivateState, host: WorkspaceHost): KnownSecrets {
  const { derived = [], running } = privateState;
  const [scrubber, applied] = [new Scrubber(), specToDestroyWith(privateState, latest)];
  for (const reference of derived) scrubber.formerlyDerived.add(reference);
  for (const spec of [latest, applied]) {
    addDeclaredCredentials(spec, scrubber);
    secretsOf(spec, host, scrubber);
  }
  return { scrubber, isComplete: () => secretsHashOf(applied, host, running?.startedAt ?? 0) === running?.secretsHash };
}
