import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AwsError } from "../../errors.ts";
import type { World } from "../../world.ts";
import { cloudControlOf } from "../store.ts";
import { BUILT_IN_SCHEMAS } from "./built-in.ts";
import { schemaFromServiceSpec } from "./from-service-spec.ts";
import { asSchema, type ResourceSchema } from "./schema.ts";

/** AWS_SQS_Queue.json and aws-sqs-queue.json both stand for AWS::SQS::Queue. */
function fileKey(name: string): string {
  return name.toLowerCase().replace(/::|_/g, "-");
}

function schemaFilesIn(directory: string): Map<string, string> {
  const names = readdirSync(directory).filter((name) => name.endsWith(".json"));
  if (names.length === 0) throw new Error(`${directory} holds no .json files`);
  return new Map(names.map((name) => [fileKey(name), join(directory, name)]));
}

function readSchema(path: string): ResourceSchema {
  try {
    return asSchema(JSON.parse(readFileSync(path, "utf8")));
  } catch (error) {
    throw new AwsError("InternalFailure", `The sandbox cannot use the schema ${path}: ${String(error)}`, 500);
  }
}

/** Finds a type's schema, and reads each only when it is first needed. */
export class SchemaRegistry {
  readonly #files: Map<string, string> | undefined;
  readonly #loaded = new Map<string, ResourceSchema | undefined>();

  constructor(directory?: string) {
    this.#files = directory === undefined ? undefined : schemaFilesIn(directory);
  }

  find(world: World, typeName: string): ResourceSchema | undefined {
    const added = cloudControlOf(world).addedSchemas.find((document) => document.typeName === typeName);
    if (added) return asSchema(added);
    if (!this.#loaded.has(typeName)) this.#loaded.set(typeName, this.#load(typeName));
    return this.#loaded.get(typeName);
  }

  #load(typeName: string): ResourceSchema | undefined {
    const path = this.#files?.get(fileKey(`${typeName}.json`));
    const candidates = path === undefined ? BUILT_IN_SCHEMAS : [readSchema(path), ...BUILT_IN_SCHEMAS];
    const schema = candidates.find((candidate) => candidate.typeName === typeName);
    return schema ?? (this.#files ? undefined : schemaFromServiceSpec(typeName));
  }
}
