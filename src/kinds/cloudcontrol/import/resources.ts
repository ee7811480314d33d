import { Failure } from "../../../model/failure.ts";
import type { JsonObject } from "../../../model/json.ts";
import type { ImportContext, ImportSource } from "../../shared/import/context.ts";
import type { ImportedResource } from "../../shared/import/manifests.ts";
import { RESOURCE } from "../name.ts";
import { ResourceClient } from "../resource-client.ts";
import { Schemas } from "../schemas.ts";
import { CLOUD_CONTROL } from "../service.ts";
import { type Found, textIn } from "../types/overrides.ts";
import { desiredStateOf } from "./desired-state.ts";
import { withoutTableDefaults } from "./table-defaults.ts";

const LIST_INPUT_REMEDY = `Give what the listing needs with --list-input, such as '{"ServiceNamespace":"dynamodb"}'.`;

async function listIdentifiers(resourceClient: ResourceClient, model: JsonObject | undefined): Promise<string[]> {
  try {
    return [...new Set(await resourceClient.listAll(model))].sort();
  } catch (error) {
    const lacksInput = error instanceof Failure && error.details.code === "InvalidRequestException";
    throw lacksInput ? new Failure({ ...error.details, remedy: LIST_INPUT_REMEDY }) : error;
  }
}

/** An id that AWS chose tells a reader nothing, so the resource's own name is better: `QueueName` for a Queue. */
function nameOf({ schema }: ResourceClient, { identifier, properties }: Found): string {
  if (!schema.identifierIsGenerated) return identifier;
  const noun = schema.typeName.split("::").at(-1) ?? "";
  const property = Object.keys(properties).find((name) => name.endsWith("Name") && noun.endsWith(name.slice(0, -4)));
  return (property && textIn(properties, property)) || schema.tagsOf(properties).Name || identifier;
}

async function importResource(
  context: ImportContext,
  resourceClient: ResourceClient,
  listed: string,
  subject: string,
): Promise<ImportedResource[]> {
  const { schema, region } = resourceClient;
  const { typeName } = schema;
  const found = await resourceClient.read(listed);
  if (!found)
    throw new Failure({ class: "permanent", message: "Cloud Control lists it, and answers NotFound to a read" });
  if (found.problem)
    throw new Failure({ class: "permanent", message: found.problem.cause, remedy: found.problem.remedy });
  const { identifier, properties } = found;
  const [label, tags] = [nameOf(resourceClient, found), schema.tagsOf(properties)];
  if (!context.wantsName(identifier, label) || !context.wantsTags(tags)) return [];

  const own = context.ownTags(subject, tags) ?? {};
  const others = Object.keys(tags).filter((key) => !Object.hasOwn(own, key));
  const live = others.reduce((state, key) => schema.withTag(state, key, null), properties);
  const plain = typeName === "AWS::DynamoDB::Table" ? withoutTableDefaults(live) : live;
  const state = desiredStateOf(schema, plain, (message) => context.warn(subject, message));
  const body: ImportedResource["body"] = ({ isOurs }) => ({
    externalName: isOurs && schema.identifierOf(state) === identifier ? undefined : identifier,
    forProvider: { region, typeName, desiredState: isOurs ? state : `${JSON.stringify(state, null, 2)}\n` },
  });
  return [{ kind: RESOURCE, id: identifier, label: `${typeName.split("::").at(-1)}-${label}`, body }];
}

async function read(
  context: ImportContext,
  typeName: string,
  listInput: JsonObject | undefined,
): Promise<ImportedResource[]> {
  const { aws, caller, region } = context;
  const { schema, provisionable } = await new Schemas().load(aws, { region, typeName }, caller);
  if (!provisionable || schema.handlers?.has("list") === false)
    throw new Failure({
      class: "permanent",
      message: `Cloud Control cannot ${provisionable ? "list" : "provision"} ${typeName}`,
    });
  const resourceClient = new ResourceClient(aws, caller, { region, typeName, state: {} }, schema);
  const identifiers = await listIdentifiers(resourceClient, listInput);
  const resources = await context.each(
    identifiers.filter((identifier) => schema.identifierIsGenerated || context.wantsName(identifier)),
    (identifier) => `${typeName} ${identifier}`,
    (identifier, subject) => importResource(context, resourceClient, identifier, subject),
  );
  if (resources.length > 0 && schema.writeOnlyPaths.length > 0) {
    const paths = schema.writeOnlyPaths.join(", ");
    context.warn(typeName, `no read shows these, so add any that are in use before you change a resource: ${paths}`);
  }
  return resources;
}

/** Every resource of one type. `listInput` is for a type that is listed under a parent (C15). */
export function resourcesSource(typeName: string, listInput?: JsonObject): ImportSource {
  return {
    locate: (aws, region) => aws.locate(CLOUD_CONTROL, region),
    read: (context) => read(context, typeName, listInput),
  };
}
