import { formatArn, uuidFrom } from "../../names.ts";
import { holdersOf, namesIn, setAt, valuesAt } from "../schemas/pointers.ts";
import type { PropertySchema, ResourceSchema } from "../schemas/schema.ts";
import { expand, nodesAt } from "../schemas/walk.ts";
import type { Model } from "../state.ts";
import { generatedName, type Work } from "./handler.ts";

const SETTLED = /^(active|available|enabled|ready|running|created|create_complete|succeeded)$/i;
const MAX_DEPTH = 3;

/** What generated values are made from. */
interface Origin {
  work: Work;
  service: string;
  kind: string;
  id: string;
  /** The resource's name if it has one, and otherwise its id. */
  label: string;
}

function generatedText(name: string, { work, service, kind, id, label }: Origin): string {
  const { account, region, now } = work;
  if (/arn$/i.test(name)) {
    const arn = formatArn(service, work, `${kind}/${label}`);
    return service === "iam" ? arn.replace(`:${region}:`, "::") : arn;
  }
  if (/url$/i.test(name)) return `https://${service}.${region}.amazonaws.com/${account}/${label}`;
  if (/(Time|Timestamp|Date|At)$/.test(name)) return new Date(now).toISOString();
  if (/(Account|Owner)(Id)?$/.test(name)) return account;
  return name.endsWith("Name") ? label : id;
}

function generatedValue(name: string, nodes: readonly PropertySchema[], origin: Origin, depth = 0): unknown {
  const choices = nodes.find((node) => node.enum)?.enum;
  if (choices) return choices.find((choice) => SETTLED.test(String(choice))) ?? choices[0];
  switch (nodes.flatMap(({ type }) => type ?? [])[0]) {
    case "integer":
    case "number":
      return Number.parseInt(origin.work.seed.slice(0, 7), 16);
    case "boolean":
      return false;
    case "array":
      return [];
    case "object": {
      const members = depth < MAX_DEPTH ? nodes.flatMap(({ properties = {} }) => Object.entries(properties)) : [];
      return Object.fromEntries(
        members.map(([member, node]) => [
          member,
          generatedValue(member, expand(origin.work.schema, [node]), origin, depth + 1),
        ]),
      );
    }
    default:
      return generatedText(name, origin);
  }
}

/** The create-only property that names a resource within its region. A name within a parent does not count. */
function namingProperty({
  typeName,
  createOnlyProperties = [],
  readOnlyProperties = [],
  required = [],
}: ResourceSchema): string | undefined {
  const fixed = createOnlyProperties
    .filter((pointer) => !readOnlyProperties.includes(pointer))
    .map((pointer) => namesIn(pointer).join("/"));
  const name = [`${typeName.split("::")[2]}Name`, "Name"].find((candidate) => fixed.includes(candidate));
  return required.some((other) => other !== name && fixed.includes(other)) ? undefined : name;
}

function originOf(work: Work, model: Model): Origin {
  const [, service = "", kind = ""] = work.schema.typeName.toLowerCase().split("::");
  const id = `${kind}-${uuidFrom(work.seed).replaceAll("-", "").slice(0, 17)}`;
  const naming = namingProperty(work.schema);
  const name = naming === undefined ? undefined : model[naming];
  return { work, service, kind, id, label: typeof name === "string" ? name : id };
}

/** Fills in each read-only property that is missing. A nested one appears only where its parent does. */
export function addReadOnlyValues(work: Work, model: Model): void {
  const origin = originOf(work, model);
  for (const pointer of work.schema.readOnlyProperties ?? []) {
    const { holders, name } = holdersOf(model, pointer);
    for (const holder of holders) holder[name] ??= generatedValue(name, nodesAt(work.schema, pointer), origin);
  }
}

/** The desired model, with all that AWS would choose for a new resource. */
export function newResourceModel(work: Work): Model {
  const { schema, seed } = work;
  const model = structuredClone(work.desired);
  const naming = namingProperty(schema);
  if (naming !== undefined) model[naming] ??= generatedName(seed);
  for (const pointer of schema.primaryIdentifier) {
    if (valuesAt(model, pointer).some((value) => value !== "")) continue;
    const nodes = nodesAt(schema, pointer);
    const fallback = nodes.find((node) => node.default !== undefined)?.default;
    setAt(model, pointer, fallback || generatedValue(namesIn(pointer).at(-1) ?? "", nodes, originOf(work, model)));
  }
  addReadOnlyValues(work, model);
  return model;
}
