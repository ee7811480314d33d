// One process of terraform-provider-aws, with its proxy, for one set of credentials.

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Aws, endpointKindOf, STS } from "../../../aws/aws.ts";
import { type Clock, SECOND } from "../../../model/clock.ts";
import { Failure } from "../../../model/failure.ts";
import type { JsonObject } from "../../../model/json.ts";
import { messageOf } from "../../../model/user-error.ts";
import type { ProviderClient, ResourceCall } from "../../../tfplugin/client.ts";
import { LaunchError, launch, type ProviderProcess } from "../../../tfplugin/process.ts";
import type { ObjectType, Schema } from "../../../tfplugin/schema.ts";
import type { Operation } from "../proxy/operation.ts";
import { Router } from "../proxy/router.ts";
import { type LoopbackProxy, startProxy } from "../proxy/server.ts";
import { type Binary, type BinaryOptions, findBinary, unusable } from "./binary.ts";
import { cachedSchemas, loadSchemas, type SchemaLookup } from "./schema-cache.ts";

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

/** Starts a provider whose calls to AWS all go to `router`. */
export type Launcher = (options: BinaryOptions, aws: Aws, router: Router) => Promise<Started>;

/** Starts it behind a proxy of its own, which ends when it does. */
async function startBehindProxy(options: BinaryOptions, aws: Aws, router: Router): Promise<Started> {
  let proxy: LoopbackProxy | undefined;
  try {
    const started = await startProvider(options, async (folder) => {
      proxy = await startProxy({ folder, keys: () => aws.keys(), handle: (request) => router.handle(request) });
      return proxy.environment;
    });
    void started.ended.then(() => proxy?.close());
    return started;
  } catch (error) {
    proxy?.close();
    throw error;
  }
}

async function settingsOf(aws: Aws, region: string): Promise<JsonObject> {
  return {
    region,
    // One attempt. The engine schedules every retry, and a hidden resend could create twice.
    max_retries: 1,
    skip_metadata_api_check: true,
    skip_region_validation: true,
    // An emulator has no host for each bucket.
    s3_use_path_style: endpointKindOf(await aws.endpointOf(STS, region)) === "local",
  };
}

export class AwsProvider {
  readonly ended: Promise<string>;
  readonly stop: () => Promise<void>;
  readonly #started: Started;
  readonly #router: Router;

  private constructor(started: Started, router: Router) {
    this.#started = started;
    this.#router = router;
    this.ended = started.ended;
    this.stop = started.stop;
  }

  /** `region` is only a default, since each resource names its own. */
  static async start(
    options: BinaryOptions,
    aws: Aws,
    region: string,
    launcher: Launcher = startBehindProxy,
  ): Promise<AwsProvider> {
    const settings = await settingsOf(aws, region);
    const router = new Router(aws, region);
    const started = await launcher(options, aws, router);
    const { type } = started.schemas("provider") as Schema;
    const errors = await started.client.configure(type, settings).catch(() => undefined);
    if (errors?.length === 0) return new AwsProvider(started, router);

    await started.stop();
    const reason = errors ? `could not be configured: ${errors[0]?.summary}` : await started.ended;
    throw new Failure(router.lastFailure ?? { class: "transient", message: `the AWS provider ${reason}` });
  }

  schemaOf(typeName: string): Schema {
    const schema = this.#started.schemas(typeName);
    if (!schema) throw unusable(`this version of the AWS provider has no ${typeName}`);
    return schema;
  }

  /** For a call that got no reply. The process has usually died, and its end is noticed a moment later. */
  whyUnanswered(error: unknown, clock: Clock): Promise<string> {
    return Promise.race([this.ended, clock.sleep(SECOND).then(() => `did not answer (${messageOf(error)})`)]);
  }

  /** Makes one call to the provider, and gives the AWS calls that it causes to `operation`. */
  async run<T>(
    typeName: string,
    operation: Operation,
    signal: AbortSignal,
    work: (client: ProviderClient, call: ResourceCall) => Promise<T>,
  ): Promise<T> {
    const { client, schemas } = this.#started;
    const { type } = this.schemaOf(typeName);
    const metaType = schemas("providerMeta")?.type as ObjectType;
    return this.#router.during(operation, (userAgent) =>
      work(client, { typeName, type, providerMeta: { type: metaType, value: { user_agent: [userAgent] } }, signal }),
    );
  }
}
