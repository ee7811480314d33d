// Runs creates in the real provider, behind a proxy that forwards nothing.

import type { HttpReply } from "../../../src/aws/replies.ts";
import { type Started, startProvider } from "../../../src/kinds/provider/process/aws-provider.ts";
import type { BinaryOptions } from "../../../src/kinds/provider/process/binary.ts";
import { refusal } from "../../../src/kinds/provider/proxy/errors.ts";
import { type AwsCall, type AwsRequest, callOf } from "../../../src/kinds/provider/proxy/request.ts";
import { startProxy } from "../../../src/kinds/provider/proxy/server.ts";
import type { JsonObject } from "../../../src/model/json.ts";
import type { Schema } from "../../../src/tfplugin/schema.ts";
import type { Model } from "../api-models.ts";
import { ACCOUNT, Markers, REGION } from "./markers.ts";
import { madeUpReply } from "./replies.ts";

export interface Probe {
  /** The IAM action of the first write. */
  action?: string;
  /** As `Markers.templateOf` gives it. */
  id?: string;
  /** The arguments in the first read after that write. */
  readBy?: readonly string[];
  planned?: JsonObject;
}

const LONGEST_CREATE = 4000;
const MOST_CALLS = 8;
const TRIES = 6;
const IDENTITY = `<R><GetCallerIdentityResult><Account>${ACCOUNT}</Account><Arn>arn:aws:iam::${ACCOUNT}:user/probe</Arn></GetCallerIdentityResult></R>`;

export class Prober {
  readonly #options: BinaryOptions;
  readonly #models: ReadonlyMap<string, Model>;
  readonly #answers: ((call: AwsCall) => HttpReply)[] = [];
  #provider: Promise<Started>;
  /** The probe that last gave the provider something to do, which is the likely cause of a panic. */
  #latest: Probe | undefined;
  readonly #suspects: (Probe | undefined)[] = [];
  #isStopped = false;

  constructor(options: BinaryOptions, models: readonly Model[]) {
    this.#options = options;
    this.#models = new Map(models.map((model) => [model.metadata.serviceId, model]));
    this.#provider = this.#start();
  }

  /** Resolves when a provider is running. */
  ready(): Promise<Started> {
    return this.#provider;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await (await this.#provider).stop();
  }

  async probe(typeName: string, isFull: boolean): Promise<Probe> {
    const probe: Probe = {};
    for (let tries = 0; tries < TRIES && this.#suspects.filter((one) => one === probe).length < 2; tries++) {
      const provider = await this.#provider;
      const signal = AbortSignal.timeout(LONGEST_CREATE);
      try {
        await this.#create(provider, typeName, isFull, probe, signal);
        break;
      } catch (error) {
        if (signal.aborted || error instanceof TypeError) break;
        await provider.stop();
      }
    }
    return probe;
  }

  async #create(
    provider: Started,
    typeName: string,
    isFull: boolean,
    probe: Probe,
    signal: AbortSignal,
  ): Promise<void> {
    const { client, schemas } = provider;
    const { type } = schemas(typeName) as Schema;
    const markers = new Markers(type, isFull);
    let [calls, hasWritten] = [0, false];
    const number = this.#answers.push((call) => {
      const { hostname, path, body } = call.request;
      if (call.isWrite) probe.action ??= `${call.service}:${call.action}`;
      else if (hasWritten) probe.readBy ??= markers.pathsIn(hostname + path + body);
      hasWritten ||= call.isWrite;
      const isAnswered = ++calls <= MOST_CALLS && (call.isWrite || !hasWritten);
      if (isAnswered) this.#latest = probe;
      return isAnswered ? madeUpReply(this.#models.get(call.serviceId), call) : refusal(call);
    });
    const providerMeta = { type: (schemas("providerMeta") as Schema).type, value: { user_agent: [`probe/${number}`] } };
    const call = { typeName, type, providerMeta, signal };
    const { config } = markers;
    this.#latest = probe;
    const { instance: planned, errors } = await client.plan(call, undefined, config);
    if (!planned || errors.length > 0) return;
    probe.planned = planned.state;
    const id = (await client.apply(call, undefined, { planned, config })).instance?.state.id;
    if (typeof id === "string" && hasWritten) probe.id = markers.templateOf(id);
  }

  async #handle(request: AwsRequest): Promise<HttpReply> {
    const call = await callOf(request, REGION);
    if (call.action === "GetCallerIdentity") return { statusCode: 200, headers: {}, body: Buffer.from(IDENTITY) };
    const number = Number(/ probe\/(\d+)/.exec(request.headers["user-agent"] ?? "")?.[1]);
    return this.#answers[number - 1]?.(call) ?? refusal(call);
  }

  async #start(): Promise<Started> {
    let closeProxy = (): void => undefined;
    const provider = await startProvider(this.#options, async (folder) => {
      const keys = async () => ({ accessKeyId: "probe", secretAccessKey: "probe" });
      const proxy = await startProxy({ folder, keys, handle: (request) => this.#handle(request) });
      closeProxy = proxy.close;
      return proxy.environment;
    });
    void provider.ended.then(() => {
      closeProxy();
      this.#suspects.push(this.#latest);
      if (!this.#isStopped) this.#provider = this.#start();
    });
    const settings = { region: REGION, max_retries: 1, skip_metadata_api_check: true };
    const [error] = await provider.client.configure((provider.schemas("provider") as Schema).type, settings);
    if (error) throw new Error(error.summary);
    return provider;
  }
}
