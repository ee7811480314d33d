import type { Property, PropertyType, SpecDatabase, TypeDefinition } from "@aws-cdk/service-spec-types";
import { documented, listOf, literalsOf, type Member, mapOf, objectOf, unionOf } from "../syntax.ts";
import { summaryOf } from "./docs.ts";

const JSON_INPUT = "evenkeel.JsonInput";
const REPLACEMENT = { yes: "Changing it replaces the resource.", maybe: "Changing it may replace the resource." };

/** Whether it is any JSON, perhaps as text. */
export function isFreeForm(type: PropertyType): boolean {
  if (type.type !== "union") return type.type === "json";
  return type.types.some(isFreeForm) && type.types.every((member) => isFreeForm(member) || member.type === "string");
}

function docOf({ documentation, causesReplacement = "no", deprecated }: Property): string {
  const replacement = causesReplacement === "no" ? undefined : REPLACEMENT[causesReplacement];
  const isDeprecated = (deprecated ?? "NONE") !== "NONE";
  return [summaryOf(documentation), replacement, isDeprecated && "@deprecated"].filter(Boolean).join(" ");
}

/** The types of one resource. Their `previousTypes` are the CDK's history, which Cloud Control does not take. */
export class ResourceTypes {
  readonly #database: SpecDatabase;
  readonly #owner: string;
  readonly #names = new Map<TypeDefinition, string>();

  constructor(database: SpecDatabase, owner: string) {
    this.#database = database;
    this.#owner = owner;
  }

  structureOf(type: PropertyType | undefined): TypeDefinition | undefined {
    return type?.type === "ref" ? this.#database.get("typeDefinition", type.reference) : undefined;
  }

  /** The type of a value, whose parts may be outputs. */
  typeOf(type: PropertyType): string {
    if (isFreeForm(type)) return JSON_INPUT;
    switch (type.type) {
      case "string":
        return type.allowedValues?.length ? literalsOf(type.allowedValues) : "string";
      case "integer":
        return type.allowedValues?.length ? literalsOf(type.allowedValues) : "number";
      case "date-time":
        return "string";
      case "tag":
        return "evenkeel.Tag";
      case "array":
        return listOf(this.#inputOf(type.element));
      case "map":
        return mapOf(`${this.#inputOf(type.element)} | undefined`);
      case "union":
        // Here JSON means an object. As any JSON, it would let a misspelling in the other members through.
        return unionOf(
          type.types.map((member) => (isFreeForm(member) ? mapOf(`${JSON_INPUT} | undefined`) : this.typeOf(member))),
        );
      case "ref":
        return `${this.#owner}.${this.#nameOf(this.#database.get("typeDefinition", type.reference))}`;
      default:
        return type.type;
    }
  }

  membersOf(properties: Readonly<Record<string, Property>>): Member[] {
    return Object.entries(properties)
      .map(([name, property]) => ({
        name,
        type: this.#inputOf(property.type),
        optional: !property.required,
        doc: docOf(property),
      }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** The definitions that have been named so far, and those that they name. The spec also keeps disused ones. */
  declarations(): string[] {
    const declared: string[] = [];
    for (const [{ documentation, properties }, name] of this.#names)
      declared.push(documented(summaryOf(documentation), `interface ${name} ${objectOf(this.membersOf(properties))}`));
    return declared;
  }

  #inputOf(type: PropertyType): string {
    return isFreeForm(type) ? JSON_INPUT : `evenkeel.Input<${this.typeOf(type)}>`;
  }

  #nameOf(definition: TypeDefinition): string {
    let name = this.#names.get(definition);
    if (name !== undefined) return name;
    // Two interfaces of one name would merge without a word.
    const taken = new Set(this.#names.values());
    name = definition.name;
    for (let count = 2; taken.has(name); count++) name = `${definition.name}${count}`;
    this.#names.set(definition, name);
    return name;
  }
}
