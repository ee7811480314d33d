import { CloudControl, type ProgressEvent } from "@aws-sdk/client-cloudcontrol";
import { CloudFormation } from "@aws-sdk/client-cloudformation";
import { expect } from "vitest";
import { SECOND } from "../../src/model/clock.ts";
import type { SandboxOptions } from "../../src/sandbox/index.ts";
import { clientConfig, Harness } from "./harness.ts";

export const WIDGET = "Test::Shop::Widget";
export const HANDLERS = { create: {}, read: {}, update: {}, delete: {}, list: {} };
export const string = { type: "string" };
export const pointers = (...paths: string[]) => paths.map((path) => `/properties/${path}`);

export const WIDGET_SCHEMA = {
  typeName: WIDGET,
  additionalProperties: false,
  definitions: {
    Rule: { type: "object", properties: { Port: { type: "integer" }, Protocol: { default: "tcp" }, Key: string } },
  },
  properties: {
    Name: string,
    Arn: string,
    Zones: { type: "array", insertionOrder: false, items: string },
    Steps: { type: "array", items: string },
    Rules: { type: "array", items: { $ref: "#/definitions/Rule" } },
    Size: { type: "integer", default: 1 },
    Password: string,
    Seed: string,
  },
  primaryIdentifier: pointers("Name"),
  readOnlyProperties: pointers("Arn"),
  createOnlyProperties: pointers("Name", "Zones", "Seed"),
  writeOnlyProperties: pointers("Password", "Seed", "Rules/*/Key"),
  handlers: HANDLERS,
};

type Reply = { ProgressEvent?: ProgressEvent };

export const set = (path: string, value: unknown) => ({ op: "add", path, value });
export const failed = (ErrorCode: string, fragment = "") => ({
  OperationStatus: "FAILED",
  ErrorCode,
  StatusMessage: expect.stringContaining(fragment),
});
export const SUCCESS = { OperationStatus: "SUCCESS" };

/** Cloud Control, for one type at a time. */
class TypeClient {
  readonly harness: CloudHarness;
  readonly TypeName: string;

  constructor(harness: CloudHarness, TypeName: string) {
    this.harness = harness;
    this.TypeName = TypeName;
  }

  async start(model: object, ClientToken?: string): Promise<ProgressEvent> {
    const input = { TypeName: this.TypeName, DesiredState: JSON.stringify(model), ClientToken };
    return (await this.harness.api.createResource(input)).ProgressEvent ?? {};
  }

  async create(model: object, ClientToken?: string): Promise<ProgressEvent> {
    return this.harness.outcome(await this.start(model, ClientToken));
  }

  /** Returns the identifier. */
  async created(model: object): Promise<string> {
    const event = await this.create(model);
    expect(event, event.StatusMessage).toMatchObject(SUCCESS);
    return event.Identifier ?? "";
  }

  update(Identifier: string, ...patch: object[]): Promise<ProgressEvent> {
    const input = { TypeName: this.TypeName, Identifier, PatchDocument: JSON.stringify(patch) };
    return this.#finish(this.harness.api.updateResource(input));
  }

  delete(Identifier: string): Promise<ProgressEvent> {
    return this.#finish(this.harness.api.deleteResource({ TypeName: this.TypeName, Identifier }));
  }

  async read(Identifier: string) {
    const { ResourceDescription } = await this.harness.api.getResource({ TypeName: this.TypeName, Identifier });
    return JSON.parse(ResourceDescription?.Properties ?? "");
  }

  async list(filter?: object) {
    const input = { TypeName: this.TypeName, ResourceModel: filter && JSON.stringify(filter) };
    return (await this.harness.api.listResources(input)).ResourceDescriptions?.map(({ Identifier }) => Identifier);
  }

  async #finish(reply: Promise<Reply>): Promise<ProgressEvent> {
    return this.harness.outcome((await reply).ProgressEvent ?? {});
  }
}

export class CloudHarness extends Harness {
  readonly api = new CloudControl(clientConfig(this.sandbox));
  readonly registry = new CloudFormation(clientConfig(this.sandbox));
  readonly widgets = this.type(WIDGET);

  constructor(options: Partial<SandboxOptions> = {}) {
    super(options);
    if (!options.world) this.sandbox.addSchema(WIDGET_SCHEMA);
  }

  type(typeName: string): TypeClient {
    return new TypeClient(this, typeName);
  }

  /** A variant of the widget, under the same name. */
  redefine(changes: object): void {
    this.sandbox.addSchema({ ...WIDGET_SCHEMA, ...changes });
  }

  async status({ RequestToken }: ProgressEvent): Promise<ProgressEvent> {
    return (await this.api.getResourceRequestStatus({ RequestToken })).ProgressEvent ?? {};
  }

  /** Polls until the request is final. */
  async outcome(first: ProgressEvent): Promise<ProgressEvent> {
    let event = first;
    for (let wait = SECOND; event.RetryAfter; wait *= 2) {
      this.clock.advance(wait);
      event = await this.status(event);
    }
    return event;
  }

  describeType(TypeName: string) {
    return this.registry.describeType({ Type: "RESOURCE", TypeName });
  }
}
