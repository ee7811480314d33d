// Turns each of the protocol's calls into a call to a `ResourceProvider`.

import { UserError } from "../../model/user-error.ts";
import { toEntries } from "../../protobuf/struct.ts";
import type { Checked, Diff, DiffKind, EngineNaming, Existing, ResourceCall, ResourceProvider } from "../contract.ts";
import type { PropertyMap } from "../values.ts";
import type { Method, Request } from "./messages.ts";
import { decodeProperties, encodeProperties } from "./properties.ts";

export type Handlers = Readonly<Record<Method, (request: Request) => Promise<object>>>;

/** Pulumi warns of a plugin that is older than the program's SDK. This stands for every SDK up to version 1. */
const PLUGIN_VERSION = "1.9999.0";

/** In the order of their numbers on the wire. */
const DIFF_KINDS: readonly DiffKind[] = ["add", "add-replace", "delete", "delete-replace", "update", "update-replace"];
const NAMING_MODES: readonly EngineNaming["mode"][] = ["propose", "enforce", "disable"];
const [NO_CHANGES, SOME_CHANGES] = [1, 2];

/** A URN is `urn:pulumi:STACK::PROJECT::PARENT_TYPE$TYPE::NAME`, and the name may hold `::` too. */
function callOf({ urn = "", timeout }: Request): ResourceCall {
  const [, , types = "", ...name] = urn.split("::");
  const token = types.slice(types.lastIndexOf("$") + 1);
  return { urn, token, name: name.join("::"), ...(timeout ? { timeout: timeout * 1000 } : {}) };
}

function oldOf({ id = "", olds, oldInputs }: Request): Existing {
  return { id, outputs: decodeProperties(olds), ...(oldInputs && { inputs: decodeProperties(oldInputs) }) };
}

function comparisonOf(request: Request): ResourceCall & { olds: PropertyMap; news: PropertyMap } {
  return { ...callOf(request), olds: decodeProperties(request.olds), news: decodeProperties(request.news) };
}

function namingOf({ naming }: Request): EngineNaming | undefined {
  if (!naming) return undefined;
  const mode = NAMING_MODES[naming.mode ?? 0];
  if (!mode)
    throw new UserError("This version of evenkeel does not know that mode of pulumi:autonaming. Upgrade evenkeel.");
  return { mode, name: naming.name ?? "" };
}

function changeOf(request: Request): Parameters<ResourceProvider["diff"]>[0] {
  const { news, ignoreChanges = [] } = request;
  return { ...callOf(request), old: oldOf(request), news: decodeProperties(news), ignoreChanges };
}

/** Pulumi prints the value of a failure's property, even a secret. Each reason names its property anyway. */
const checkReply = ({ inputs, failures }: Checked): object => ({
  inputs: encodeProperties(inputs),
  failures: failures.map(({ reason }) => ({ reason })),
});

const resourceReply = ({ id, outputs, inputs }: Existing): object => ({
  id,
  outputs: encodeProperties(outputs),
  inputs: inputs && encodeProperties(inputs),
});

const topLevelNames = (paths: readonly string[]): string[] => [
  ...new Set(paths.map((path) => /^\["(.*?)"\]/.exec(path)?.[1] ?? path.replace(/[.[].*/s, ""))),
];

function diffReply({ hasChanges, detailedDiff, deleteBeforeReplace }: Diff): object {
  const paths = Object.keys(detailedDiff);
  return {
    changes: hasChanges ? SOME_CHANGES : NO_CHANGES,
    diffs: topLevelNames(paths),
    replaces: topLevelNames(paths.filter((path) => detailedDiff[path]?.endsWith("-replace"))),
    deleteBeforeReplace,
    detailedDiff: toEntries(detailedDiff, (kind) => ({ kind: DIFF_KINDS.indexOf(kind), inputDiff: true })),
    hasDetailedDiff: true,
  };
}

export function handlersOf(provider: ResourceProvider, attach: (address: string) => void): Handlers {
  return {
    GetPluginInfo: async () => ({ version: PLUGIN_VERSION }),
    Attach: async ({ address = "" }) => {
      attach(address);
      return {};
    },
    GetSchema: async ({ version = 0 }) => {
      if (version !== 0) throw new UserError(`evenkeel has version 0 of Pulumi's schema format, not ${version}.`);
      return { schema: await provider.getSchema() };
    },
    CheckConfig: async (request) => checkReply(await provider.checkConfig(comparisonOf(request))),
    DiffConfig: async (request) => diffReply(await provider.diffConfig(comparisonOf(request))),
    Configure: async ({ args }) => {
      await provider.configure(decodeProperties(args));
      return { acceptSecrets: true, supportsPreview: true, supportsAutonaming: true };
    },
    Invoke: async ({ token = "", args }) => {
      const { result, failures } = await provider.invoke(token, decodeProperties(args));
      return { result: encodeProperties(result), failures };
    },
    Check: async (request) => checkReply(await provider.check({ ...comparisonOf(request), naming: namingOf(request) })),
    Diff: async (request) => diffReply(await provider.diff(changeOf(request))),
    Create: async (request) => {
      const { news, preview = false } = request;
      return resourceReply(await provider.create({ ...callOf(request), news: decodeProperties(news), preview }));
    },
    Read: async (request) => {
      const found = await provider.read({ ...callOf(request), old: oldOf(request) });
      // A reply with no id says that the resource is gone.
      return found ? resourceReply(found) : {};
    },
    Update: async (request) => {
      const outputs = await provider.update({ ...changeOf(request), preview: request.preview ?? false });
      return { outputs: encodeProperties(outputs) };
    },
    Delete: async (request) => {
      await provider.delete({ ...callOf(request), old: oldOf(request) });
      return {};
    },
    Cancel: async () => {
      provider.cancel();
      return {};
    },
  };
}
