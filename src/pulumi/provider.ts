// Pulumi's resource provider, as one more front door to the engine.

import { setMaxListeners } from "node:events";
import { STS } from "../aws/aws.ts";
import { systemClock } from "../model/clock.ts";
import { Failure } from "../model/failure.ts";
import { describeProblems } from "../model/outcome.ts";
import { systemRandom } from "../model/random.ts";
import { UserError } from "../model/user-error.ts";
import { checkConfig, diffConfig, readConfig, verifyAccount } from "./config/index.ts";
import type { Checked, Existing, Host, ResourceCall, ResourceProvider } from "./contract.ts";
import { type FunctionContext, getSchema, invoke } from "./functions/index.ts";
import { checkNames, typeNameOf } from "./names/index.ts";
import { check } from "./resources/check.ts";
import { create } from "./resources/create.ts";
import type { Subject } from "./resources/declaration.ts";
import { deleteResource } from "./resources/delete.ts";
import { compareInputs } from "./resources/diff.ts";
import { checkLocation } from "./resources/location.ts";
import { previewOf } from "./resources/outputs.ts";
import { INPUTS, ownerTagIn, type Prior, priorOf } from "./resources/prior.ts";
import { importResource, refresh } from "./resources/read.ts";
import { type Dependencies, Session } from "./resources/session.ts";
import { previewUpdate, update } from "./resources/update.ts";
import { stackIdIn, withoutStackId, withStackId } from "./state/stack-id.ts";
import type { PropertyMap } from "./values.ts";

function functionContextOf(session: Session): FunctionContext {
  const { region } = session.settings;
  return {
    region,
    accountId: async () => (await session.reading(() => session.aws.locate(STS, region))).account ?? "",
    schemaOf: (typeName) => session.schemaOf(typeName),
    read: async (typeName, identifier) => {
      const found = await session.withClient(await session.schemaOf(typeName), (client) => client.read(identifier));
      return found?.properties;
    },
    withAws: (work) => session.reading((caller) => work({ aws: session.aws, caller })),
  };
}

/** The store is only tidied here, so a call goes on even if that cannot be written to. */
async function priorIn({ session, schema }: Subject, old: Existing): Promise<Prior> {
  const prior = priorOf(schema, old);
  const ownerTag = ownerTagIn(schema, prior);
  if (ownerTag === undefined) return prior;
  session.instances.ownerTags.add(ownerTag);
  await session.pending.confirm(ownerTag).catch(() => undefined);
  return prior;
}

/** For a call that reads or writes the resource. */
async function reachablePriorIn(subject: Subject, old: Existing): Promise<Prior> {
  const prior = await priorIn(subject, old);
  await checkLocation(subject, prior);
  return prior;
}

function asUserError(error: unknown): never {
  if (!(error instanceof Failure)) throw error;
  throw new UserError(describeProblems([{ cause: error.message, remedy: error.details.remedy }]));
}

export function createProvider(host: Host, given: Partial<Dependencies> = {}): ResourceProvider {
  const dependencies: Dependencies = { clock: systemClock, random: systemRandom, environment: process.env, ...given };
  const { clock, random, environment } = dependencies;
  const stop = new AbortController();
  const inProgress = new Set<Promise<unknown>>();
  let session: Session | undefined;
  let newStackId: string | undefined;

  function configured(): Session {
    if (!session) throw new UserError("The provider has not been configured.");
    return session;
  }

  /** The signal aborts on Cancel, and at the call's custom timeout. */
  function serve<T>(
    call: ResourceCall & { readonly news?: PropertyMap },
    work: (subject: Subject, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const ended = new AbortController();
    const cancel = (): void => ended.abort("cancelled");
    const cancelTimer = call.timeout ? clock.setTimer(call.timeout, () => ended.abort("timeout")) : undefined;
    stop.signal.addEventListener("abort", cancel);
    const run = async (): Promise<T> => {
      if (stop.signal.aborted) throw new UserError("It was cancelled before it began.");
      const schema = await configured().schemaOf(
        typeNameOf(call.token),
        (one) => checkNames(one, call.news ?? {}).length > 0,
      );
      return work({ session: configured(), call, schema }, ended.signal);
    };
    const serving = run()
      .catch(asUserError)
      .finally(() => {
        cancelTimer?.();
        stop.signal.removeEventListener("abort", cancel);
        inProgress.delete(serving);
      });
    inProgress.add(serving);
    return serving;
  }

  setMaxListeners(0, stop.signal);
  return {
    async checkConfig({ olds = {}, news }): Promise<Checked> {
      const { inputs, failures } = checkConfig(withoutStackId(news), environment);
      const identified = withStackId(inputs, olds, random);
      if (stackIdIn(olds) === undefined) newStackId = stackIdIn(identified);
      return { inputs: identified, failures };
    },
    diffConfig: async ({ olds, news }) => diffConfig(withoutStackId(olds), withoutStackId(news)),
    async configure(args): Promise<void> {
      const settings = readConfig(withoutStackId(args), environment);
      const id = stackIdIn(args) ?? "";
      const stack = { id, isNew: id === newStackId, sdkVersion: typeof args.version === "string" ? args.version : "" };
      const next = new Session(host, settings, stack, dependencies, stop.signal);
      session = next;
      for (const warning of settings.warnings) await host.log("warning", "", warning);
      await verifyAccount(settings, next.aws).catch(asUserError);
    },
    check: (call) => serve(call, (subject) => check(subject, call.olds, call.news, call.naming)),
    diff: (call) =>
      serve(call, async (subject) => {
        const prior = await priorIn(subject, call.old);
        subject.session.instances.noteDeclared(call, prior);
        return (await compareInputs(subject, prior, call.news, call.ignoreChanges)).diff;
      }),
    create: (call) =>
      serve(call, async (subject, signal) =>
        call.preview ? { id: "", outputs: previewOf(subject.schema, call.news) } : create(subject, call.news, signal),
      ),
    read: (call) =>
      serve(call, async (subject) => {
        const { old } = call;
        if (old.outputs[INPUTS] !== undefined) return refresh(subject, old, await reachablePriorIn(subject, old));
        const imported = await importResource(subject, old.id);
        // After `refresh --import-pending-creates`, Pulumi has inputs and no outputs.
        return imported && Object.keys(old.inputs ?? {}).length > 0
          ? refresh(subject, imported, priorOf(subject.schema, { ...imported, inputs: old.inputs }))
          : imported;
      }),
    update: (call) =>
      serve(call, async (subject, signal) => {
        const edit = { ...call, prior: await reachablePriorIn(subject, call.old) };
        return call.preview ? previewUpdate(subject, edit) : update(subject, edit, signal);
      }),
    delete: (call) =>
      serve(call, async (subject, signal) =>
        deleteResource(subject, await reachablePriorIn(subject, call.old), signal),
      ),
    invoke: async (token, args) => invoke(token, args, functionContextOf(configured())).catch(asUserError),
    getSchema: async () => getSchema(),
    cancel: () => stop.abort("interrupted"),
    async close(): Promise<void> {
      stop.abort("interrupted");
      await Promise.allSettled(inProgress);
      await session?.close();
    },
  };
}
