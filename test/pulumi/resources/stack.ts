// Makes the calls that Pulumi's engine would, in its order, on a provider in this process.

import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { digestOf } from "../../../src/model/json.ts";
import {
  type EngineNaming,
  type Existing,
  PartialFailure,
  type ResourceProvider,
} from "../../../src/pulumi/contract.ts";
import { createProvider } from "../../../src/pulumi/provider.ts";
import type { PropertyMap } from "../../../src/pulumi/values.ts";
import { usePulumiWording } from "../../../src/pulumi/wording.ts";
import { KillableProcess } from "../../../src/testing/killable-process.ts";
import type { MemoryStore } from "../../../src/testing/memory-store.ts";
import { DATABASE, LINK } from "../../support/cloud-control.ts";
import { REGION, Rig } from "../../support/rig.ts";

// A token names its service, so the test types borrow a real one.
export const DB = { ...DATABASE, typeName: "AWS::RDS::Database" };
export const NAMELESS = { ...LINK, typeName: "AWS::EC2::Link" };
export const TOKENS = {
  db: "aws-native:rds:Database",
  link: "aws-native:ec2:Link",
  vpc: "aws-native:ec2:Vpc",
  queue: "aws-native:sqs:Queue",
  table: "aws-native:dynamodb:Table",
  target: "aws-native:applicationautoscaling:ScalableTarget",
  organization: "aws-native:organizations:Organization",
  account: "aws-native:organizations:Account",
};

/** The IAM policy that a run is checked against comes from manifests, and these stacks have none. */
export class PulumiRig extends Rig {
  protected override async inspect() {}

  override transmit(request) {
    return super.transmit(request);
  }
}

function newRig() {
  const rig = new PulumiRig();
  for (const schema of [DB, NAMELESS]) rig.sandbox.addSchema(schema);
  return rig;
}

export interface Options {
  killAt?: number;
  cancelAt?: number;
  /** Pulumi has been killed, and the plugin has not. */
  isPulumiGone?: boolean;
  timeout?: number;
  ignoreChanges?: string[];
  /** As `--replace` does, with no old inputs for Check, and no Diff. */
  replace?: boolean;
}

let draws = 0;

export class Stack {
  readonly rig: PulumiRig;
  /** Undefined uses the store that `environment` names. */
  store: MemoryStore | undefined;
  environment: Record<string, string> = {};
  settings: PropertyMap = {};
  /** As `pulumi:autonaming`, for each Check. */
  naming: (() => EngineNaming) | undefined;
  providerInputs: PropertyMap = {};
  readonly state = new Map<string, Existing & { token: string; isUnfinished?: boolean }>();
  readonly logs: string[] = [];

  constructor(rig = newRig()) {
    this.rig = rig;
    this.store = rig.store;
  }

  get warnings() {
    return this.logs.filter((line) => line.startsWith("warning"));
  }

  properties(typeName: string) {
    return this.rig.sandbox.cloudResources(typeName).map(({ properties }) => properties);
  }

  async describeTable(TableName = "orders") {
    return (await new DynamoDB(this.rig.outsiderConfig()).describeTable({ TableName })).Table ?? {};
  }

  old(name: string) {
    const old = this.state.get(name);
    if (!old) throw new Error(`Pulumi has no ${name}`);
    return old;
  }

  call(name: string, token = this.old(name).token) {
    return { urn: `urn:pulumi:dev::shop::${token}::${name}`, token, name };
  }

  /** One plugin process. Its points are before and after each write to AWS or to the store. */
  async run<T>(work: (provider: ResourceProvider, life: KillableProcess) => Promise<T>, options: Options = {}) {
    const { sandbox, clock } = this.rig;
    const { store } = this;
    const stop = new AbortController();
    const life = new KillableProcess(stop, options.killAt, (point) => point === options.cancelAt && provider.cancel());
    const handle = (request) => {
      const isWrite = /(Create|Update|Delete)Resource$/.test(request.headers["x-amz-target"] ?? "");
      const send = () => this.rig.transmit(request);
      return isWrite || life.isKilled ? life.during(send) : send();
    };
    const writer = store && {
      stackId: store.stackId,
      list: () => store.list(),
      close: () => store.close(),
      put: (record, expected) => life.during(() => store.put(record, expected)),
      remove: (address, expected) => life.during(() => store.remove(address, expected)),
    };
    const provider = createProvider(
      {
        log: async (severity, _urn, message) => void this.logs.push(`${severity}: ${message}`),
        isListening: async () => !options.isPulumiGone,
      },
      {
        clock,
        random: { id: () => digestOf(draws++), fraction: () => 0.5 },
        environment: this.environment,
        requestHandler: { ...sandbox.requestHandler, handle },
        store: store && writer && { read: async () => store, write: async () => writer },
      },
    );
    stop.signal.addEventListener("abort", () => provider.cancel());
    const keys = { accessKey: "evenkeel", secretKey: "test", endpoints: { cloudcontrol: "http://127.0.0.1" } };
    const news = { region: REGION, ...keys, ...this.settings };
    this.providerInputs = (await provider.checkConfig({ urn: "", olds: this.providerInputs, news })).inputs;
    await provider.configure(this.providerInputs);
    const [first, startedAt] = [sandbox.calls.length, clock.now()];
    let [value, error]: [T | undefined, string | undefined] = [undefined, undefined];
    const restoreWording = usePulumiWording();
    try {
      value = await work(provider, life);
    } catch (thrown) {
      error = (thrown as Error).message;
    }
    restoreWording();
    await provider.close();
    const writes = sandbox.calls.slice(first).filter(({ write }) => write);
    const elapsed = clock.now() - startedAt;
    return { value, error, elapsed, points: life.points, writes: writes.map(({ action }) => action), calls: writes };
  }

  async #check(provider: ResourceProvider, call, olds: PropertyMap, news: PropertyMap) {
    const { inputs, failures } = await provider.check({ ...call, olds, news, naming: this.naming?.() });
    if (failures.length > 0) throw new Error(failures.map(({ reason }) => reason).join("\n"));
    return inputs;
  }

  async step(
    provider: ResourceProvider,
    life: KillableProcess,
    name: string,
    token: string,
    given: PropertyMap,
    options: Options = {},
  ) {
    const { timeout, ignoreChanges = [] } = options;
    const call = { ...this.call(name, token), timeout };
    const old = this.state.get(name);
    const checkpoint = (resource: Existing, isUnfinished = false) =>
      life.during(async () => void this.state.set(name, { ...resource, token, isUnfinished }));
    const saving = (work: Promise<Existing>) =>
      work.then(checkpoint, async (error) => {
        if (error instanceof PartialFailure) await checkpoint(error.resource, true);
        throw error;
      });
    const create = async () => {
      const news = await this.#check(provider, call, {}, given);
      await saving(provider.create({ ...call, news, preview: false }));
    };
    if (!old) return create().then(() => "create");
    if (!options.replace) {
      const news = await this.#check(provider, call, old.inputs ?? {}, given);
      const diff = await provider.diff({ ...call, old, news, ignoreChanges });
      if (!Object.values(diff.detailedDiff).some((kind) => kind.endsWith("replace"))) {
        if (!diff.hasChanges && !old.isUnfinished) return checkpoint({ ...old, inputs: news }).then(() => "same");
        const updating = provider.update({ ...call, old, news, ignoreChanges, preview: false });
        return saving(updating.then((outputs) => ({ id: old.id, inputs: news, outputs }))).then(() => "update");
      }
      if (diff.deleteBeforeReplace) {
        await provider.delete({ ...call, old });
        return create().then(() => "delete, create");
      }
    }
    await create();
    await provider.delete({ ...call, old });
    return "create, delete";
  }

  up(name: string, token: string, inputs: PropertyMap, options: Options = {}) {
    return this.run((provider, life) => this.step(provider, life, name, token, inputs, options), options);
  }

  preview(name: string, given: PropertyMap) {
    return this.run(async (provider) => {
      const [call, old] = [this.call(name), this.old(name)];
      const request = {
        ...call,
        old,
        news: await this.#check(provider, call, old.inputs ?? {}, given),
        ignoreChanges: [],
      };
      return { diff: await provider.diff(request), outputs: await provider.update({ ...request, preview: true }) };
    });
  }

  refresh(name: string) {
    return this.run(async (provider) => {
      const old = this.old(name);
      const read = await provider.read({ ...this.call(name), old });
      if (read) this.state.set(name, { ...old, ...read });
      else this.state.delete(name);
      return read;
    });
  }

  destroy(name: string, options: Options = {}) {
    return this.run(async (provider) => {
      await provider.delete({ ...this.call(name), old: this.old(name) });
      this.state.delete(name);
    }, options);
  }
}

const index = (attribute: string) => ({
  indexName: `by-${attribute}`,
  keySchema: [{ attributeName: attribute, keyType: "HASH" }],
  projection: { projectionType: "ALL" },
});

export const table = (attributes: string[] = [], more: PropertyMap = {}) => ({
  tableName: "orders",
  billingMode: "PAY_PER_REQUEST",
  keySchema: [{ attributeName: "id", keyType: "HASH" }],
  attributeDefinitions: ["id", ...attributes].map((attributeName) => ({ attributeName, attributeType: "S" })),
  ...(attributes.length > 0 && { globalSecondaryIndexes: attributes.map(index) }),
  ...more,
});
