// One process of terraform-provider-aws, with its proxy, for one set of credentials.

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Aws, endpointKindOf, STS } from "../../../aws/aws.ts";
import type { HttpReply } from "../../../aws/replies.ts";
import { SECOND } from "../../../model/clock.ts";
import { detailsOf, Failure, type FailureDetails } from "../../../model/failure.ts";
import { messageOf } from "../../../model/user-error.ts";
import type { ProviderClient, ResourceCall } from "../../../tfplugin/client.ts";
import { LaunchError, launch, type ProviderProcess } from "../../../tfplugin/process.ts";
import type { ObjectType, Schema } from "../../../tfplugin/schema.ts";
import { refusal } from "../proxy/errors.ts";
import type { Operation } from "../proxy/operation.ts";
import { type AwsRequest, callOf } from "../proxy/request.ts";
import { startProxy } from "../proxy/server.ts";
import { sendUpstream } from "../proxy/upstream.ts";
import { type Binary, type BinaryOptions, findBinary, unusable } from "./binary.ts";
import { cachedSchemas, loadSchemas, type SchemaLookup } from "./schema-cache.ts";

/** The provider adds this to the user agent of each call that it makes for an operation. */
const OPERATION_PRODUCT = "evenkeel-operation";
const OPERATION_ID = new RegExp(` ${OPERATION_PRODUCT}/(\\d+)`);

/** It gets nothing of this process's environment, so it has no other credentials and no other way out. */
function environmentOf(folder: string): Record<string, string> {
  return {
    HOME: folder,
    TMPDIR: folder,
    AWS_EC2_METADATA_DISABLED: "true",
    CHECKPOINT_DISABLE: "1",
    TF_LOG_PROVIDER_AWS: "off",
  };
}

export interface Started extends ProviderProcess {
  readonly schemas: SchemaLookup;
}

/** Starts it without configuring it, which is enough to validate. `prepare` gives more of its environment. */
export async function startProvider(
  options: BinaryOptions,
  prepare?: (folder: string) => Promise<Readonly<Record<string, string>>>,
): Promise<Started> {
  const binary = await findBinary(options);
  const folder = await mkdtemp(join(tmpdir(), "evenkeel-provider-"));
  let process: ProviderProcess | undefined;
  try {
    process = await launch({
      binary: binary.path,
      folder,
      environment: { ...environmentOf(folder), ...(await prepare?.(folder)) },
    });
    const { client } = process;
    const schemas = await loadSchemas(options.cacheFolder, binary.cacheKey, () => client.schemas());
    checkSupported(binary, schemas);
    return { ...process, schemas };
  } catch (error) {
    await (process?.stop() ?? rm(folder, { recursive: true, force: true }));
    if (error instanceof Failure) throw error;
    throw unusable(
      `the AWS provider ${binary.path} ${error instanceof LaunchError ? error.message : "gave no schema"}`,
    );
  }
}

/** Throws what `startProvider` would. Only a build that has never run is started to find out. */
export async function checkProvider(options: BinaryOptions): Promise<void> {
  const binary = await findBinary(options);
  const schemas = cachedSchemas(options.cacheFolder, binary.cacheKey);
  if (schemas) checkSupported(binary, schemas);
  else await (await startProvider(options)).stop();
}

function checkSupported({ path }: Binary, schemas: SchemaLookup): void {
  if (!schemas("aws_vpc")) throw unusable(`${path} is not terraform-provider-aws`);
  if (!schemas("providerMeta")?.type.attributes.user_agent) throw unusable(`the AWS provider ${path} is too old`);
}

export class AwsProvider {
  readonly ended: Promise<string>;
  readonly stop: () => Promise<void>;
  readonly #started: Started;
  readonly #operations: Map<string, Operation>;
  #lastId = 0;

  private constructor(started: Started, operations: Map<string, Operation>) {
    this.#started = started;
    this.#operations = operations;
    this.ended = started.ended;
    this.stop = started.stop;
  }

  /** `region` is only a default, since each resource names its own. */
  static async start(options: BinaryOptions, aws: Aws, region: string): Promise<AwsProvider> {
    const operations = new Map<string, Operation>();
    let lastFailure: FailureDetails | undefined;
    // A call that belongs to no operation may only read. One whose operation has ended is not sent at all.
    const handle = async (request: AwsRequest): Promise<HttpReply> => {
      const call = await callOf(request, region);
      const id = OPERATION_ID.exec(request.headers["user-agent"] ?? "")?.[1];
      if (id !== undefined || call.isWrite) return operations.get(id ?? "")?.handle(call) ?? refusal(call);
      const answer = await sendUpstream(aws, call).catch((error: unknown) => ({
        reply: refusal(call),
        failure: detailsOf(error),
      }));
      lastFailure = answer.failure;
      return answer.reply;
    };
    let closeProxy = (): void => undefined;
    const started = await startProvider(options, async (folder) => {
      const proxy = await startProxy({ folder, keys: () => aws.keys(), handle });
      closeProxy = proxy.close;
      return proxy.environment;
    }).catch((error: unknown) => {
      closeProxy();
      throw error;
    });
    void started.ended.then(closeProxy);

    try {
      const [error] = await started.client.configure((started.schemas("provider") as Schema).type, {
        region,
        // One attempt. The engine schedules every retry, and a hidden resend could create twice.
        max_retries: 1,
        skip_metadata_api_check: true,
        skip_region_validation: true,
        // An emulator has no host for each bucket.
        s3_use_path_style: endpointKindOf(await aws.endpointOf(STS, region)) === "local",
      });
      if (error)
        throw new Failure(
          lastFailure ?? { class: "transient", message: `the AWS provider could not be configured: ${error.summary}` },
        );
    } catch (error) {
      await started.stop();
      throw error instanceof Failure
        ? error
        : new Failure({ class: "transient", message: `the AWS provider ${await started.ended}` });
    }
    return new AwsProvider(started, operations);
  }

  schemaOf(typeName: string): Schema {
    const schema = this.#started.schemas(typeName);
    if (!schema) throw unusable(`this version of the AWS provider has no ${typeName}`);
    return schema;
  }

  /** For a call that got no reply. The process has usually died, and its end is noticed a moment later. */
  whyUnanswered(error: unknown): Promise<string> {
    return Promise.race([this.ended, sleep(SECOND, `did not answer (${messageOf(error)})`)]);
  }

  /** Makes one call to the provider, and gives the AWS calls that it causes to `operation`. */
  async run<T>(
    typeName: string,
    operation: Operation,
    signal: AbortSignal,
    work: (client: ProviderClient, call: ResourceCall) => Promise<T>,
  ): Promise<T> {
    const id = String(++this.#lastId);
    const type = this.#started.schemas("providerMeta")?.type as ObjectType;
    const providerMeta = { type, value: { user_agent: [`${OPERATION_PRODUCT}/${id}`] } };
    this.#operations.set(id, operation);
    try {
      return await work(this.#started.client, { typeName, type: this.schemaOf(typeName).type, providerMeta, signal });
    } finally {
      this.#operations.delete(id);
      await operation.drain();
    }
  }
}
