// The formats of text that the API server checks, except isbn, creditcard, ssn and rgbcolor. Any other is ignored.

import { isIP } from "node:net";
import * as z from "zod";

interface Format {
  /** Completes "must be ...". */
  readonly description: string;
  test(text: string): boolean;
}

const matching = (description: string, pattern: RegExp): Format => ({
  description,
  test: (text) => pattern.test(text),
});

function uuid(version?: number): Format {
  const variant = version === 4 || version === 5 ? "[89ab]" : "[0-9a-f]";
  const groups = ["[0-9a-f]{8}", "[0-9a-f]{4}", `${version ?? "[0-9a-f]"}[0-9a-f]{3}`, `${variant}[0-9a-f]{3}`];
  const pattern = new RegExp(`^${groups.join("-?")}-?[0-9a-f]{12}$`, "i");
  return matching(version ? `a version ${version} UUID` : "a UUID", pattern);
}

const date = z.iso.date();
const isDate = (text: string): boolean => date.safeParse(text).success;

function isDateTime(text: string): boolean {
  return (
    isDate(text.slice(0, 10)) && /^t([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(z|[+-]\d\d:\d\d)$/i.test(text.slice(10))
  );
}

/** Kubernetes allows leading zeros, which Node does not. */
const versionOfIp = (text: string): number => isIP(text.replace(/(?<=^|\.)0+(?=\d)/g, ""));

function isCidr(text: string): boolean {
  const [, address = "", bits] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  const version = versionOfIp(address);
  return version !== 0 && Number(bits) <= (version === 4 ? 32 : 128);
}

const HOST_LABEL = /^[\p{L}\p{S}\d]([\p{L}\p{S}\d-]{0,61}[\p{L}\p{S}\d])?$/u;
const isHostname = (text: string): boolean =>
  text.length <= 255 && text.split(".").every((label) => HOST_LABEL.test(label));

const isBase64 = (text: string): boolean => text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text);
const DURATION =
  /^[+-]?0$|\d\.?\s*(ns|us|µs|μs|ms|[smhdw]|(nano|micro|milli|sec|min|hour|hr|day|week|wk)[a-z]*)(?![a-z])/i;
const MAC = /^[0-9a-f]{2}([:-][0-9a-f]{2}){5,19}$|^[0-9a-f]{4}(\.[0-9a-f]{4}){2,9}$/i;

const FORMATS: ReadonlyMap<string, Format> = new Map([
  ["bsonobjectid", matching("24 hexadecimal digits", /^[0-9a-f]{24}$/i)],
  ["byte", { description: "base64", test: isBase64 }],
  ["cidr", { description: "a CIDR block, such as 10.0.0.0/16", test: isCidr }],
  ["date", { description: "a date, such as 2024-01-31", test: isDate }],
  ["datetime", { description: "a time, such as 2024-01-31T12:00:00Z", test: isDateTime }],
  ["duration", matching("a duration, such as 90s", DURATION)],
  ["email", matching("an email address", /^[^@]+@[^@\s]+$/)],
  ["hexcolor", matching("a colour, such as #ff0000", /^#?([0-9a-f]{3}){1,2}$/i)],
  ["hostname", { description: "a host name", test: isHostname }],
  ["ipv4", { description: "an IPv4 address", test: (text) => versionOfIp(text) !== 0 && text.includes(".") }],
  ["ipv6", { description: "an IPv6 address", test: (text) => isIP(text) === 6 }],
  ["mac", matching("a MAC address", MAC)],
  ["uri", matching("an absolute URI or path", /^(\/|[a-z][a-z\d+.-]*:|\*$)/i)],
  ["uuid", uuid()],
  ["uuid3", uuid(3)],
  ["uuid4", uuid(4)],
  ["uuid5", uuid(5)],
]);

/** Kubernetes takes `date-time` and `datetime` for the same format. */
export function formatNamed(name: string): Format | undefined {
  return FORMATS.get(name.replaceAll("-", ""));
}
