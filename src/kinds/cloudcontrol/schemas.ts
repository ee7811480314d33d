import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CloudFormationClient, DescribeTypeCommand } from "@aws-sdk/client-cloudformation";
import { type Aws, type Service, unlessMissing } from "../../aws/aws.ts";
import type { Caller } from "../../model/api.ts";
import { DAY } from "../../model/clock.ts";
import { Failure } from "../../model/failure.ts";
import { digestOf } from "../../model/json.ts";
import { once } from "../../model/once.ts";
import type { TypeSchema } from "./schema/type-schema.ts";
import type { ResourceSpec } from "./spec.ts";

const CLOUD_FORMATION: Service<CloudFormationClient> = {
  name: "cloudformation",
  createClient: (config) => new CloudFormationClient(config),
};

type TypeKey = Pick<ResourceSpec, "region" | "typeName" | "typeVersionId">;

interface Described {
  readonly schema: string;
  readonly provisioningType?: string;
  readonly fetchedAt: number;
}

interface ResourceType extends Pick<Described, "fetchedAt"> {
  readonly schema: TypeSchema;
  /** False for a type that Cloud Control cannot make (C15). */
  readonly provisionable: boolean;
  readonly fromDisk: boolean;
}

const keyOf = ({ region, typeName, typeVersionId }: TypeKey): string => [region, typeName, typeVersionId].join();

/** By their text, which is nearly always the same in every region and from one day to the next. */
const compilations = new Map<string, TypeSchema>();

type Compiler = typeof import("./schema/type-schema.ts");
/** It brings Ajv and JSONata, which a run with no Cloud Control resource need not load. */
const loadCompiler = once((): Promise<Compiler> => import("./schema/type-schema.ts"));

function compiled(
  { compileSchema }: Compiler,
  { schema, provisioningType, fetchedAt }: Described,
  fromDisk: boolean,
): ResourceType {
  const parsed = compilations.get(schema) ?? compileSchema(JSON.parse(schema));
  compilations.set(schema, parsed);
  const provisionable = provisioningType !== "NON_PROVISIONABLE" && parsed.handlers?.has("create") !== false;
  return { schema: parsed, provisionable, fetchedAt, fromDisk };
}

/** The registry's schemas, kept for a day in memory and on disk. Only successes are kept (C16). */
export class Schemas {
  readonly #folder: string | undefined;
  readonly #types = new Map<string, ResourceType>();
  readonly #loading = new Map<string, Promise<ResourceType>>();

  constructor(folder?: string) {
    this.#folder = folder;
  }

  known(key: TypeKey): ResourceType | undefined {
    return this.#types.get(keyOf(key));
  }

  /** For the pure functions of the kind, which run only after `load`. */
  require(key: TypeKey): ResourceType {
    const type = this.known(key);
    if (!type) throw new Error(`the schema of ${key.typeName} has not been loaded`);
    return type;
  }

  async load(aws: Aws, key: TypeKey, caller: Caller, skipDisk = false): Promise<ResourceType> {
    const name = keyOf(key);
    const known = this.#types.get(name);
    if (known && this.#isFresh(aws, known) && !(skipDisk && known.fromDisk)) return known;
    const loading =
      this.#loading.get(name) ?? this.#obtain(aws, key, caller, skipDisk).finally(() => this.#loading.delete(name));
    this.#loading.set(name, loading);
    const type = await loading;
    this.#types.set(name, type);
    return type;
  }

  #isFresh(aws: Aws, { fetchedAt }: ResourceType): boolean {
    return Math.abs(aws.clock.now() - fetchedAt) < DAY;
  }

  async #obtain(aws: Aws, key: TypeKey, caller: Caller, skipDisk: boolean): Promise<ResourceType> {
    const compiler = await aws.clock.hold(loadCompiler());
    const file = await this.#fileOf(aws, key);
    const stored = skipDisk ? undefined : this.#read(compiler, file);
    if (stored && this.#isFresh(aws, stored)) return stored;
    const described = await this.#describe(aws, key, caller);
    const type = compiled(compiler, described, false);
    this.#write(file, described);
    return type;
  }

  async #describe(aws: Aws, { region, typeName, typeVersionId }: TypeKey, caller: Caller): Promise<Described> {
    const command = new DescribeTypeCommand({ Type: "RESOURCE", TypeName: typeName, VersionId: typeVersionId });
    const reading = aws.channel(CLOUD_FORMATION, region).read("DescribeType", caller, (c) => c.send(command));
    const reply = await unlessMissing(reading, "TypeNotFoundException");
    if (reply?.Schema === undefined) {
      const remedy = "Check its spelling, which is case-sensitive, and that the region offers it.";
      throw new Failure({ class: "permanent", message: `There is no type ${typeName} in ${region}`, remedy });
    }
    return { schema: reply.Schema, provisioningType: reply.ProvisioningType, fetchedAt: aws.clock.now() };
  }

  /** Private types differ by account, and an emulator's schemas are not AWS's. */
  async #fileOf(aws: Aws, { region, typeName, typeVersionId }: TypeKey): Promise<string | undefined> {
    if (this.#folder === undefined) return undefined;
    const where = [await aws.locate(CLOUD_FORMATION, region), await aws.endpointOf(CLOUD_FORMATION, region)];
    return join(this.#folder, `${typeName.replaceAll("::", "-")}-${digestOf([where, typeVersionId])}.json`);
  }

  #read(compiler: Compiler, file: string | undefined): ResourceType | undefined {
    try {
      return file === undefined ? undefined : compiled(compiler, JSON.parse(readFileSync(file, "utf8")), true);
    } catch {
      // A missing or damaged copy is only a miss.
      return undefined;
    }
  }

  #write(file: string | undefined, described: Described): void {
    if (file === undefined) return;
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(`${file}.${process.pid}`, JSON.stringify(described));
      renameSync(`${file}.${process.pid}`, file);
    } catch {
      // A read-only home costs one call for each type in each run.
    }
  }
}
