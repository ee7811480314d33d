import { declare, resetBackoff } from "../../engine/lifecycle/declare.ts";
import { runPass } from "../../engine/reconcile/pass.ts";
import { privateStateOf } from "../../kinds/cloudcontrol/private-state.ts";
import type { ResourceSpec } from "../../kinds/cloudcontrol/spec.ts";
import { cached } from "../../model/collections.ts";
import { isIntentOnly } from "../../model/lifecycle.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import { type Existing, PartialFailure } from "../contract.ts";
import { isReported } from "../state/pending-creates.ts";
import type { PropertyMap } from "../values.ts";
import { declarationOf, type Subject } from "./declaration.ts";
import { identityOfCreate, NO_RECOVERY } from "./identity.ts";
import { recentCreatesByOwnerTag } from "./lost-creates.ts";
import { Messages } from "./messages.ts";
import { checkOtherTries } from "./other-tries.ts";
import { checkpointOf, propertiesOf } from "./outputs.ts";
import { listingOwnTag, pulumiOwnerTag } from "./owner-tag.ts";
import { privateOutputAfter } from "./prior.ts";
import type { Result } from "./reconciler.ts";
import { stateOf } from "./values.ts";

/** The time of an intent for which nothing has been sent. */
const UNSENT = 0;

/** With it, the engine takes an existing resource only if that has this intent's owner tag. */
async function unsentIntent(
  { session, schema }: Subject,
  { spec, links }: Resource<ResourceSpec>,
  intentId: string,
): Promise<ExternalResource> {
  const location = await session.locate(schema.typeName);
  const identity = session.kind.identify(spec).name;
  const nothing = { lifecycle: { phase: "absent" }, since: UNSENT, privateState: {}, owned: [], losses: 0 } as const;
  return { ...nothing, intentId, location, identity, spec, links, tagged: true };
}

/** The id of a resource that an earlier run created, where the engine has no name to look for. */
async function findLost(
  subject: Subject,
  spec: ResourceSpec,
  intentId: string,
  messages: Messages,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { session, schema } = subject;
  const { kind, runtime, recentCreates } = session;
  if (!runtime.useOwnerTag || !kind.identify(spec).needsIdToAdopt || !kind.isTaggable(spec)) return undefined;
  messages.progress("checking whether an earlier run has created it");
  const search = cached(recentCreates, schema.typeName, () => session.withClient(schema, recentCreatesByOwnerTag));
  const stopped = new Promise<undefined>((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
  return (await Promise.race([search, stopped]))?.get(pulumiOwnerTag(intentId));
}

/** Undefined unless the resource at that id is known to come from our create. */
function idOfCreated({ record, diff }: Result): string | undefined {
  const { external } = record ?? {};
  const { conflict, unproven } = privateStateOf(external?.privateState);
  if (!external || isIntentOnly(external.lifecycle) || conflict || unproven || diff?.unadopted) return undefined;
  return external.externalName;
}

function mayHaveCreated({ record, diff }: Result): boolean {
  const { external } = record ?? {};
  if (!external || external.since === UNSENT || privateStateOf(external.privateState).conflict) return false;
  return !diff?.unadopted || external.lifecycle.phase === "createUnknown";
}

export async function create(subject: Subject, news: PropertyMap, signal: AbortSignal): Promise<Existing> {
  const { session, schema } = subject;
  const { pending, runtime } = session;
  const messages = new Messages(subject, news);
  const identity = await identityOfCreate(subject, news);
  const { namespace, address, intentId, stored } = identity;
  const { resource, mayBeStored } = declarationOf(subject, news, {
    namespace,
    may: { create: true, update: true, delete: true },
  });
  await checkOtherTries(subject, address, messages);

  const intent = await unsentIntent(subject, resource, intentId);
  const mayBeLost = identity.mayBeRepeated && !stored && !(identity.isKnownToStore && mayBeStored);
  const lost = mayBeLost ? await findLost(subject, resource.spec, intentId, messages, signal) : undefined;
  const external = lost === undefined ? intent : { ...intent, externalName: lost };
  // Pulumi may have stored one that was reported, and be replacing it, so it must not become destroyable again.
  const keepsRecord = stored !== undefined && isReported(stored);
  let hasSent = false;
  const save = async (record: ResourceRecord): Promise<void> => {
    hasSent ||= record.external?.lifecycle.phase === "createPending";
    if (!mayBeStored || !record.external || record.external.since === UNSENT) return;
    // One that was found by its tag alone may be in Pulumi's state, so it must not become destroyable.
    if (!stored && !hasSent) return;
    const isSending = record.external.sent?.accepted === false;
    if (keepsRecord && record.external.externalName === stored.external?.externalName) return;
    // Once a write has left, the id must reach Pulumi even if the store fails.
    await pending
      .save(listingOwnTag(record))
      .catch((error: unknown) => (isSending ? Promise.reject(error) : undefined));
  };
  const result = await session.reconciler.run({
    record: stored ? resetBackoff(stored) : { ...declare(undefined, resource), external },
    resource,
    signal,
    save,
    mayLose: () => false,
    onProgress: (text) => messages.progress(text),
    // The engine would draw a random intent for each new try.
    runPass: (pass, record) => {
      const random = { ...runtime.random, id: () => intentId };
      return runPass(
        { ...pass, runtime: { ...pass.runtime, random } },
        listingOwnTag({ ...record, external: record.external ?? intent }),
      );
    },
  });

  await messages.endProgress();
  const { outcome, live } = result;
  const [id, record] = [idOfCreated(result), result.record && listingOwnTag(result.record)];
  if (id === undefined || !record) {
    if (!mayHaveCreated(result)) await pending.remove(address).catch(() => undefined);
    throw new UserError(messages.failure(outcome, signal));
  }
  if (keepsRecord ? id === stored.external?.externalName : !stored && !hasSent) {
    const cause = `An earlier run created ${id} for this URN, so it is taken and not created again.`;
    await messages.log("warning", `${cause} For a new resource, use "pulumi up --replace" with ${NO_RECOVERY}.`);
  }
  // A plugin outlives a Pulumi that is killed. No one then gets this reply, so the create must stay destroyable.
  if (mayBeStored && (await session.host.isListening())) {
    await pending.markReported(record).catch((error: unknown) => {
      const remedy = `Run "evenkeel forget ${address}", so that "evenkeel destroy" cannot delete it.`;
      return messages.log("warning", `evenkeel could not record that Pulumi has it. ${messageOf(error)} ${remedy}`);
    });
  }
  const privateOutput = privateOutputAfter(runtime.random.id(), record);
  session.instances.noteReported(subject.call, { id, privateOutput });
  const properties = propertiesOf(schema, live?.found?.properties ?? stateOf(schema, news), news);
  const created = { id, inputs: news, outputs: checkpointOf(properties, news, privateOutput) };
  if (outcome?.type !== "settled") throw new PartialFailure(messages.failure(outcome, signal), created);
  return created;
}
