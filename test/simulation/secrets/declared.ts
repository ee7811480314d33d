// What a stack says: its manifests, and the values that AWS must then have.
import { marker, slot as secretAt, secretOf } from "../../secrets/marker.ts";
import { DATABASE, LINK, ref, resource } from "../../support/cloud-control.ts";
import { ON_DEMAND, table } from "../../support/manifests.ts";
import { KEYS, type Key, type Slot, type Stack } from "./scenario.ts";

const string = { type: "string" };

export const APP = {
  ...DATABASE,
  typeName: "Test::Data::App",
  properties: {
    ...DATABASE.properties,
    Seed: string,
    Url: string,
    Variables: { type: "object", additionalProperties: string },
    Policy: { type: ["object", "string"] },
  },
  createOnlyProperties: [...DATABASE.createOnlyProperties, "/properties/Seed"],
};

export type Versions = Partial<Record<Key, number>>;

/** The values of one resource, by the names of the slot's settings. */
export type Values = Record<string, string | undefined>;

export const secretValueOf = (key: Key, version = 0) =>
  key === "odd" ? `"é\\ ${marker(`odd${version}`)}&'` : marker(`${key}${version}`);

/** `textOf` gives what stands for a key of the Secret, and `urlOf` what stands for the app's URL. */
function valuesOf({ app, link, orders }: Stack, textOf: (key: Key) => string, urlOf: (url: string) => string) {
  const from = (source = "") => (source === "" ? undefined : source === "plain" ? source : textOf(source as Key));
  const url = from(app?.url) && `https://user:${from(app?.url)}@example.com/`;
  const { name = "one", password, seed, variable, policy, tag } = app ?? {};
  return {
    app: app && {
      name,
      url,
      ...Object.fromEntries(Object.entries({ password, seed, variable, policy, tag }).map(([k, v]) => [k, from(v)])),
    },
    link: link && {
      zone: link.zone ?? "a",
      target: link.target === "url" ? (url ? urlOf(url) : "plain") : from(link.target),
    },
    orders: orders && { tag: from(orders.tag), otherTag: from(orders.otherTag) },
  } as Record<Slot, Values | undefined>;
}

export const wantedBy = (stack: Stack, versions: Versions) =>
  valuesOf(
    stack,
    (key) => secretValueOf(key, versions[key]),
    (url) => url,
  );

function appOf({ name, password, seed, url, variable, policy, tag }: Values, isRenamed = false) {
  return resource(isRenamed ? "app-renamed" : "app", APP.typeName, {
    Name: name,
    Engine: "js",
    Password: password,
    Seed: seed,
    Url: url,
    Variables: { OPEN: "yes", TOKEN: variable },
    Policy: policy && JSON.stringify({ Version: "1", Token: policy }),
    Tags: tag ? [{ Key: "tag", Value: tag }] : [],
  });
}

export function manifestsOf(stack: Stack, versions: Versions): object[] {
  const appName = stack.app?.renamed ? "app-renamed" : "app";
  const { app, link, orders } = valuesOf(stack, secretAt, () => ref(`${appName}#properties.Url`));
  const ordersExtras = {
    name: stack.orders?.renamed ? "orders-renamed" : "orders",
    annotations: { "crossplane.io/external-name": "orders" },
  };
  const all = [
    app && appOf(app, stack.app?.renamed),
    link && resource("link", LINK.typeName, { Zone: link.zone, Target: link.target }),
    orders && {
      ...table({ ...ON_DEMAND, tags: orders }, ordersExtras),
      apiVersion: "dynamodb.evenkeel.dev/v1beta1",
    },
  ].filter((one) => one !== undefined);
  // A key that no manifest takes has left the Secret too.
  const used = KEYS.filter((key) => JSON.stringify(all).includes(secretAt(key)));
  return [...all, secretOf(Object.fromEntries(used.map((key) => [key, secretValueOf(key, versions[key])])))];
}
