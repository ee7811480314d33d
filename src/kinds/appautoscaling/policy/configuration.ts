import { canonicalJson, isObject, type Json, type JsonObject } from "../../../model/json.ts";

// A policy's configuration in the manifest's words and in the API's, which differ by case and a few plurals.

const PLURALS: Readonly<Record<string, string>> = {
  stepAdjustment: "stepAdjustments",
  metricSpecification: "metricSpecifications",
  metricDataQuery: "metricDataQueries",
  dimension: "dimensions",
};
/** The predictive `dimension` becomes `dimensions` on both sides, so that they compare equal. */
const SINGULARS = Object.fromEntries(
  Object.entries(PLURALS).flatMap(([one, many]) => (one === "dimension" ? [] : [[many, one]])),
);

/** What a member means when it is left out. AWS may or may not fill these in. */
export const DEFAULTS: JsonObject = {
  disableScaleIn: false,
  scaleInCooldown: 0,
  scaleOutCooldown: 0,
  cooldown: 0,
  metricAggregationType: "Average",
  mode: "ForecastOnly",
  maxCapacityBreachBehavior: "HonorMaxCapacity",
  maxCapacityBuffer: 0,
  schedulingBufferTime: 300,
};

function withKeys(value: unknown, rename: (key: string) => string): Json {
  if (Array.isArray(value)) return value.map((item) => withKeys(item, rename));
  if (!isObject(value)) return value as Json;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [rename(key), withKeys(member, rename)]));
}

function isBlank(key: string, value: Json | undefined): boolean {
  const empty = typeof value === "object" && Object.keys(value ?? {}).length === 0;
  return value === undefined || empty || (key === "returnData" && value === true);
}

/** Every list here is a set, and blank members mean nothing. */
export function normalised(value: Json): Json {
  if (Array.isArray(value)) return value.map(normalised).sort((a, b) => (canonicalJson(a) < canonicalJson(b) ? -1 : 1));
  if (!isObject(value)) return value;
  const members = Object.entries(value as JsonObject).map(
    ([key, member]) =>
      [key === "dimension" ? "dimensions" : key, member === undefined ? undefined : normalised(member)] as const,
  );
  return Object.fromEntries(members.filter(([key, member]) => !isBlank(key, member)));
}

export function toApi(configuration: JsonObject): Json {
  return withKeys(configuration, (key) => (PLURALS[key] ?? key).replace(/^./, (initial) => initial.toUpperCase()));
}

export function fromApi(configuration: object | undefined): JsonObject {
  const rename = (key: string): string => {
    const camel = key.replace(/^./, (initial) => initial.toLowerCase());
    return SINGULARS[camel] ?? camel;
  };
  return normalised(withKeys(configuration ?? {}, rename)) as JsonObject;
}
