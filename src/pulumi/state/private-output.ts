// What evenkeel keeps in Pulumi's state, as one secret output. Pulumi's own provider ignores it, and drops it at its next
// update or refresh, so everything must also work without it.

import * as z from "zod";
import { asText, canonicalJson, isObject } from "../../model/json.ts";
import { documentIn } from "../../model/json-text.ts";
import type { Location } from "../../model/location.ts";
import type { ExternalResource } from "../../model/record.ts";
import { decodeExternal, encodeExternal } from "../../model/record-format.ts";
import type { Sensitivity } from "../../model/sensitive.ts";
import { UserError } from "../../model/user-error.ts";
import { revealed } from "../names/plain.ts";
import { type PropertyMap, Secret } from "../values.ts";

export const PRIVATE_OUTPUT = "__evenkeel";
const VERSION = 1;

/** The parts of a record that do not follow from the id and the inputs. */
type Remembered = Omit<ExternalResource, "spec" | "links" | "location" | "identity">;

export type AccountAndRegion = Pick<Location, "account" | "region">;

export interface PrivateOutput {
  /** New for each Create and each import. It tells two entries of Pulumi's state that have the same id apart. */
  readonly instance: string;
  /** True while the stored inputs are all that an import read, and not what a program declared. */
  readonly imported?: boolean;
  /** Its owner tag when it was imported. */
  readonly ownerTag?: string;
  readonly location?: AccountAndRegion;
  readonly external?: Remembered;
  readonly sensitive?: Sensitivity;
}

/** The names of its members are fixed. */
const stored = z.object({
  version: z.literal(VERSION),
  instance: z.string(),
  imported: z.boolean().optional(),
  ownerTag: z.string().optional(),
  place: z.object({ account: z.string().optional(), region: z.string().optional() }).optional(),
  holding: z.looseObject({ intentId: z.string(), stage: z.string(), owned: z.array(z.string()) }).optional(),
  sensitive: z.looseObject({ salt: z.string(), fields: z.array(z.custom<Sensitivity["fields"][0]>()) }).optional(),
});

export function privateOutputIn(outputs: PropertyMap): PrivateOutput | undefined {
  const text = revealed(outputs[PRIVATE_OUTPUT]);
  if (text === undefined) return undefined;
  const document = typeof text === "string" ? documentIn(text) : undefined;
  const version = isObject(document) ? Number(asText(document.version)) : Number.NaN;
  if (version > VERSION) {
    throw new UserError(
      `Its output ${PRIVATE_OUTPUT} has format ${version}, and this evenkeel reads up to ${VERSION}. Upgrade evenkeel.`,
    );
  }
  const { data } = stored.safeParse(document);
  if (!data)
    throw new UserError(
      `Its output ${PRIVATE_OUTPUT} is malformed. Remove that from Pulumi's state with "pulumi state edit".`,
    );
  const { version: _version, place, holding, ...rest } = data;
  return { ...rest, location: place, external: holding && decodeExternal(holding) };
}

export function encodePrivateOutput({ external, location, ...rest }: PrivateOutput): Secret {
  const encoded = external && encodeExternal(external as ExternalResource);
  const holding = encoded && { ...encoded, spec: undefined, links: undefined, place: undefined, identity: undefined };
  const place = location && { account: location.account, region: location.region };
  return new Secret(canonicalJson({ version: VERSION, ...rest, place, holding }));
}
