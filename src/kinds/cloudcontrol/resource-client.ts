import type { CloudControl } from "@aws-sdk/client-cloudcontrol";
import { type Aws, askIfAllowed, unlessMissing } from "../../aws/aws.ts";
import { allPages } from "../../aws/paging.ts";
import type { Caller } from "../../model/api.ts";
import type { JsonObject } from "../../model/json.ts";
import { OWNER_TAG } from "../../model/kind.ts";
import { isKnown } from "../../model/values.ts";
import type { TypeSchema } from "./schema/type-schema.ts";
import { ACTIONS, apiFor, CLOUD_CONTROL } from "./service.ts";
import { type ResourceSpec, wholeStateOf } from "./spec.ts";
import type { Found, ReadContext, TypeOverrides } from "./types/overrides.ts";
import { overridesOf } from "./types/registry.ts";

/** One resource's reads of Cloud Control. */
export class ResourceClient implements ReadContext {
  readonly aws: Aws;
  readonly caller: Caller;
  readonly spec: ResourceSpec;
  readonly schema: TypeSchema;
  readonly overrides: TypeOverrides;
  readonly region: string;
  readonly state: JsonObject;

  constructor(aws: Aws, caller: Caller, spec: ResourceSpec, schema: TypeSchema) {
    this.aws = aws;
    this.caller = caller;
    this.spec = spec;
    this.schema = schema;
    this.overrides = overridesOf(spec.typeName);
    this.region = spec.region;
    this.state = wholeStateOf(spec);
  }

  now(): number {
    return this.aws.clock.now();
  }

  ask<Output>(action: string, send: (client: CloudControl) => Promise<Output>, caller = this.caller): Promise<Output> {
    return this.aws.channel(CLOUD_CONTROL, this.region).read(action, caller, send);
  }

  /** Reads through Cloud Control, or through the service's own API for types that Cloud Control wrongly reports missing (C18). */
  async read(identifier: string): Promise<Found | undefined> {
    const { typeName: TypeName, typeVersionId: TypeVersionId, roleArn } = this.spec;
    const input = { TypeName, TypeVersionId, RoleArn: isKnown(roleArn) ? roleArn : undefined, Identifier: identifier };
    const { signal } = this.caller;
    const behind: Caller = {
      signal,
      idle: (work) => this.caller.idle(work),
      read: (_api, send) => this.caller.read(apiFor(this.spec, "read"), send),
    };
    const reading = this.ask(ACTIONS.read, (client) => client.getResource(input), behind);
    const { ResourceDescription: found } = (await unlessMissing(reading, "ResourceNotFoundException")) ?? {};
    if (found) return { identifier: found.Identifier ?? identifier, properties: JSON.parse(found.Properties ?? "{}") };
    return this.overrides.fallback?.read(this, identifier);
  }

  /** What the manifest names, where that can be told without a create. */
  async identifierByName(): Promise<string | undefined> {
    return this.schema.identifierOf(this.state) ?? (isKnown(this.state) ? this.overrides.find?.(this) : undefined);
  }

  /** Every identifier of the type. Some types are listed only within what `model` names (C15). */
  async listAll(model?: JsonObject): Promise<string[]> {
    const { typeName: TypeName, typeVersionId: TypeVersionId, roleArn: RoleArn } = this.spec;
    const input = { TypeName, TypeVersionId, RoleArn, ResourceModel: model && JSON.stringify(model) };
    const listed = await allPages(
      (NextToken) => this.ask("ListResources", (client) => client.listResources({ ...input, NextToken })),
      (page) => page.ResourceDescriptions,
    );
    return listed.flatMap(({ Identifier }) => Identifier ?? []);
  }

  /** Undefined where the type cannot be listed as a whole. */
  async list(): Promise<string[] | undefined> {
    const asked = await askIfAllowed(this.listAll());
    return "answer" in asked ? asked.answer : undefined;
  }

  /** Shows whether a resource that cannot be read exists. */
  async isListed(identifier: string): Promise<boolean | undefined> {
    return (await this.list())?.includes(identifier);
  }

  ownerTagOf({ properties }: Found): string | null {
    return this.schema.tagsOf(properties)[OWNER_TAG] ?? null;
  }
}
