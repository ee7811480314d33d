// Makes the one apply of a step.

import { SECOND } from "../../model/clock.ts";
import { formatDuration } from "../../model/duration.ts";
import { Failure } from "../../model/failure.ts";
import { digestOf } from "../../model/json.ts";
import { OWNER_TAG, type SendContext, type StateUpdate } from "../../model/kind.ts";
import { byCommand } from "../../model/wording.ts";
import type { Instance } from "../../tfplugin/client.ts";
import { merge } from "./compare/merge.ts";
import { tagsOf } from "./finder.ts";
import { identifiersOf } from "./identity.ts";
import type { InstanceStore } from "./instance-store.ts";
import { formerNameOf, formerValuesOf } from "./interrupted-create.ts";
import { withPlannedDefaults } from "./planning/defaults.ts";
import { withoutEmptyBlocks } from "./planning/empty-blocks.ts";
import { storable } from "./private-state.ts";
import { JournalRecorder, wasAccepted } from "./proxy/journal.ts";
import { type ResourceClient, textOf } from "./resource-client.ts";
import { withoutSecrets } from "./secrets.ts";
import type { ProviderSpec } from "./spec.ts";
import type { Write } from "./write.ts";

type Context = SendContext<ProviderSpec>;
type Writing<Type extends Write["type"]> = Extract<Write, { type: Type }>;

const PROGRESS_INTERVAL = 30 * SECOND;
const VERBS = { create: "creating", update: "updating", patch: "updating", delete: "deleting" } as const;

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
  // An update may change the fingerprint, as a blue/green deployment of a database does.
  return { ...identifiersOf(client, instance.state), privateState: storable(store.conceal(instance)) };
}

/** For a create that failed after AWS had accepted one of its writes. */
function tainted({ details }: Failure, address: string, wasResumed: boolean): Failure {
  const destroy = byCommand({ cli: `run "evenkeel destroy ${address}"`, cluster: "delete this object" });
  // With no AWS call to blame, the provider has found fault with a stored reply, and will do so every time.
  const lacksReply = wasResumed && details.class === "permanent" && !details.code && !details.remedy;
  return new Failure({
    ...details,
    message: `its create stopped halfway, so it is tainted: ${details.message}`,
    remedy: lacksReply
      ? `If it needs a secret that AWS gave only once, it cannot be finished, since evenkeel stores none. To start afresh, ${destroy}.`
      : `${details.remedy ?? "Correct the cause."} The next try finishes the create. To start afresh instead, ${destroy}.`,
  });
}

async function create(
  client: ResourceClient,
  { config: declared, ownerTag, journal: earlier }: Writing<"create">,
  { address, digests, checkpoint }: Context,
  store: InstanceStore,
): Promise<StateUpdate> {
  const { fields } = client;
  const digest = digests?.of(declared) ?? digestOf(declared);
  const journal = earlier ?? { calls: [], arguments: withoutSecrets(fields, declared), digest };
  const recorder = new JournalRecorder(journal, {
    ownerTag,
    now: () => client.aws.clock.now(),
    save: (latest) => checkpoint({ privateState: storable({ journal: latest }), accepted: wasAccepted(latest) }),
  });
  // The remaining writes take the edited values, since an edit may be what corrects a refused write.
  const config = { ...declared, ...formerNameOf(client, journal, declared) };
  try {
    const change = { planned: await planned(client, undefined, config), config };
    const made = await client.apply(undefined, change, { allows: "writes", recorder });
    store.keepSecretsOf(made);
    if (!made || journal.digest === digest) return stateUpdateOf(client, store, made);
    // The replayed writes sent the values of their time. An update follows for each that the next read does not correct.
    const state = { ...withoutSecrets(fields, made.state), ...formerValuesOf(client, journal, config) };
    return { ...stateUpdateOf(client, store, made), privateState: storable(store.conceal({ ...made, state })) };
  } catch (error) {
    if (!(error instanceof Failure) || !wasAccepted(recorder.journal)) throw error;
    throw tainted(error, address, wasAccepted(journal));
  }
}

/** It is planned again, because a plan's private data can make the provider send what only its own prior state lacked. */
async function update(
  client: ResourceClient,
  { prior, config }: Writing<"update">,
  store: InstanceStore,
): Promise<StateUpdate> {
  const change = { planned: await planned(client, prior, config), config };
  const updated = await client.apply(prior, change, { allows: "writes" });
  return stateUpdateOf(
    client,
    store,
    updated && { ...updated, state: withoutEmptyBlocks(client.rules, updated.state) },
  );
}

async function updateFor(client: ResourceClient, patch: Writing<"patch">): Promise<Writing<"update">> {
  const { fields } = client;
  const live = merge(fields, {}, patch.prior.state, { owned: [] }).config;
  const config = { ...live, id: null, tags_all: null, ...patch.arguments };
  const next = await planned(client, patch.prior, config);
  const prior = withPlannedDefaults(fields, patch.prior, next, ({ key }) => key in patch.arguments);
  return { type: "update", prior, config };
}

async function apply(
  client: ResourceClient,
  write: Write,
  context: Context,
  store: InstanceStore,
): Promise<StateUpdate> {
  if (write.type === "create") return create(client, write, context, store);
  if (write.type === "update") return update(client, write, store);
  if (write.type === "patch") return update(client, await updateFor(client, write), store);
  // The engine retries this too, and says why. Only a group that is to revoke others' rules needs the provider's retries.
  const stopsAt = write.prior.state.revoke_rules_on_delete ? undefined : "DependencyViolation";
  await client.apply(write.prior, undefined, { allows: "writes", stopsAt });
  store.keepSecretsOf(undefined);
  const hadOwnerTag = tagsOf(write.prior)[OWNER_TAG] !== undefined;
  return { privateState: storable({ isDeleted: true, deletedAt: client.aws.clock.now(), hadOwnerTag }) };
}

export async function sendWrite(
  client: ResourceClient,
  write: Write,
  context: Context,
  store: InstanceStore,
): Promise<StateUpdate> {
  const { clock } = client.aws;
  const started = clock.now();
  const report = (): void => {
    context.progress(`still ${VERBS[write.type]}, after ${formatDuration(clock.now() - started)}`);
    cancel = clock.setTimer(PROGRESS_INTERVAL, report);
  };
  let cancel = clock.setTimer(PROGRESS_INTERVAL, report);
  return apply(client, write, context, store).finally(() => cancel());
}
