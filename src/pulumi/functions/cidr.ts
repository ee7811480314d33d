// CloudFormation's Fn::Cidr: the first subnets of one size in a block.

import { isIP } from "node:net";
import type { PropertyMap } from "../values.ts";
import { BadArgument, integerArgument, textArgument } from "./arguments.ts";

const MOST_SUBNETS = 256;

interface Family {
  readonly bits: number;
  parse(address: string): bigint;
  format(address: bigint): string;
}

/** The URL parser writes an IPv6 address in its shortest form, all in hexadecimal. */
const shortest = (address: string): string => new URL(`http://[${address}]`).hostname.slice(1, -1);

const IPV4: Family = {
  bits: 32,
  parse: (address) => address.split(".").reduce((sum, part) => (sum << 8n) + BigInt(part), 0n),
  format: (address) => [24n, 16n, 8n, 0n].map((shift) => (address >> shift) & 255n).join("."),
};

const IPV6: Family = {
  bits: 128,
  parse(address: string): bigint {
    const [head = [], tail = []] = shortest(address)
      .split("::")
      .map((half) => half.split(":").filter(Boolean));
    const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
    return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
  },
  format(address: bigint): string {
    const digits = address.toString(16).padStart(32, "0");
    return shortest(digits.replace(/.{4}(?=.)/g, "$&:"));
  },
};

export function cidr(args: PropertyMap): PropertyMap {
  const [, address = "", prefix] = /^([\da-f.:]+)\/(\d{1,3})$/i.exec(textArgument(args, "ipBlock")) ?? [];
  const family = isIP(address) === 6 ? IPV6 : IPV4;
  const hostBits = family.bits - Number(prefix);
  if (isIP(address) === 0 || hostBits < 0) throw new BadArgument("ipBlock", "must be a block, such as 10.0.0.0/16");
  const count = integerArgument(args, "count", 1, MOST_SUBNETS);
  const cidrBits = integerArgument(args, "cidrBits", 0, hostBits);
  const room = 2 ** (hostBits - cidrBits);
  if (count > room) throw new BadArgument("count", `must be at most ${room}, since the block holds no more subnets`);

  const network = (family.parse(address) >> BigInt(hostBits)) << BigInt(hostBits);
  const subnets = Array.from({ length: count }, (_, index) => network + (BigInt(index) << BigInt(cidrBits)));
  return { subnets: subnets.map((subnet) => `${family.format(subnet)}/${family.bits - cidrBits}`) };
}
