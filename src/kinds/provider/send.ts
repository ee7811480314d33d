// Makes the one apply of a step.

import { SECOND } from "../../model/clock.ts";
import { formatDuration } from "../../model/duration.ts";
import { Failure } from "../../model/failure.ts";
import { digestOf } from "../../model/json.ts";
import type { SendContext, StateUpdate } from "../../model/kind.ts";
import { byCommand } from "../../model/wording.ts";
import type { Instance } from "../../tfplugin/client.ts";
import { merge } from "./compare/merge.ts";
import { claimOf } from "./identity.ts";
import type { InstanceStore } from "./instance-store.ts";
import { withPlannedDefaults } from "./planning/defaults.ts";
import { type Journal, storable } from "./private-state.ts";
import { JournalRecorder, wasAccepted } from "./proxy/journal.ts";
import { type PlannedChange, type ResourceClient, textOf } from "./resource-client.ts";
import { withoutSecrets } from "./secrets.ts";
import type { ProviderSpec } from "./spec.ts";
import type { Write } from "./write.ts";

type Context = SendContext<ProviderSpec>;
type Writing<Type extends Write["type"]> = Extract<Write, { type: Type }>;

/** An apply that takes longer is mostly waiting, so it gives up its worker. */
const QUICK_APPLY = 3 * SECOND;
const PROGRESS_INTERVAL = 30 * SECOND;
const VERBS = { create: "creating", update: "updating", delete: "deleting" } as const;

async function planned(
  client: ResourceClient,
  prior: Instance | undefined,
  config: Writing<"create">["config"],
): Promise<Instance> {
  const { instance, errors } = await client.plan(prior, config);
  if (instance && errors.length === 0) return instance;
  throw new Failure({ class: "permanent", message: errors.map(textOf).join("; ") });
}

function stateUpdateOf(client: ResourceClient, store: InstanceStore, instance: Instance | undefined): StateUpdate {
  if (!instance)
    throw new Failure({ class: "transient", message: "it could not be read after the write", outcomeUnknown: true });
  const { state } = instance;
  return {
    externalName: client.rules.externalNameOf(state),
    claim: claimOf(client, state),
    privateState: storable(store.conceal(instance)),
  };
}

async function create(
  client: ResourceClient,
  { config, ownerTag, journal }: Writing<"create">,
  context: Context,
  store: InstanceStore,
): Promise<StateUpdate> {
  const { address, digests, checkpoint } = context;
  const digest = digests?.of(config) ?? digestOf(config);
  const save = (latest: Journal): Promise<void> =>
    checkpoint({ privateState: storable({ journal: latest }), accepted: wasAccepted(latest) });
  const recorder = new JournalRecorder(journal ?? { calls: [], digest }, {
    ownerTag,
    now: () => client.aws.clock.now(),
    save,
  });
  try {
    const made = await client.apply(
      undefined,
      { planned: await planned(client, undefined, config), config },
      { allows: "writes", recorder },
    );
    store.keepSecretsOf(made);
    // The replayed writes sent the secrets of their time, so an update must send those of now.
    const isStale = made && recorder.journal.digest !== digest;
    return stateUpdateOf(client, store, isStale ? { ...made, state: withoutSecrets(client.fields, made.state) } : made);
  } catch (error) {
    if (!(error instanceof Failure) || !wasAccepted(recorder.journal)) throw error;
    const { message, remedy = "Correct the cause." } = error.details;
    const destroy = byCommand({ cli: `run "evenkeel destroy ${address}"`, cluster: "delete this object" });
    // With no AWS call to blame, the provider has found fault with a stored reply, and will do so every time.
    const { class: errorClass, code, remedy: known } = error.details;
    const lacksReply = journal && wasAccepted(journal) && errorClass === "permanent" && !code && !known;
    throw new Failure({
      ...error.details,
      message: `its create stopped halfway, so it is tainted: ${message}`,
      remedy: lacksReply
        ? `If it needs a secret that AWS gave only once, it cannot be finished, since evenkeel stores none. To start afresh, ${destroy}.`
        : `${remedy} The next try finishes the create. To start afresh instead, ${destroy}.`,
    });
  }
}

async function update(
  client: ResourceClient,
  { prior, config: given, planned: change }: Writing<"update">,
  store: InstanceStore,
): Promise<StateUpdate> {
  const applied = async (from: Instance, next: PlannedChange): Promise<StateUpdate> =>
    stateUpdateOf(client, store, await client.apply(from, next, { allows: "writes" }));
  if (change) return applied(prior, { planned: change, config: given });
  // With no plan yet, the configuration has only what is to change.
  const config = { ...merge(client.fields, {}, prior.state, { owned: [] }).config, id: null, tags_all: null, ...given };
  const next = await planned(client, prior, config);
  const from = withPlannedDefaults(client.fields, prior, next, ({ key }) => key in given);
  return applied(from, { planned: next, config });
}

async function apply(
  client: ResourceClient,
  write: Write,
  context: Context,
  store: InstanceStore,
): Promise<StateUpdate> {
  if (write.type === "create") return create(client, write, context, store);
  if (write.type === "update") return update(client, write, store);
  // The engine retries this too, and says why. Only a group that is to revoke others' rules needs the provider's retries.
  const stopsAt = write.prior.state.revoke_rules_on_delete ? undefined : "DependencyViolation";
  await client.apply(write.prior, undefined, { allows: "writes", stopsAt });
  store.keepSecretsOf(undefined);
  return { privateState: storable({ isDeleted: true }) };
}

export async function sendWrite(
  client: ResourceClient,
  write: Write,
  context: Context,
  store: InstanceStore,
): Promise<StateUpdate> {
  const { clock } = client.aws;
  const started = clock.now();
  const applying = apply(client, write, context, store);
  let cancel: () => void;
  const report = (): void => {
    context.progress(`still ${VERBS[write.type]}, after ${formatDuration(clock.now() - started)}`);
    cancel = clock.setTimer(PROGRESS_INTERVAL, report);
  };
  cancel = clock.setTimer(QUICK_APPLY, () => {
    void context.caller.idle(applying).catch(() => undefined);
    cancel = clock.setTimer(PROGRESS_INTERVAL - QUICK_APPLY, report);
  });
  return applying.finally(() => cancel());
}
