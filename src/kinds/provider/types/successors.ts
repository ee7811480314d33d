// AWS refuses to delete these types while another resource uses them. So a replacement creates the new one first, wherever
// both can exist, and their users move to it before the old one is deleted. Model-written.

import { BlockList } from "node:net";
import type { JsonObject } from "../../../model/json.ts";
import { typesIn } from "./facts.ts";

export type Coexistence = (old: JsonObject, declared: JsonObject) => boolean;

const differsIn =
  (key: string): Coexistence =>
  (old, declared) =>
    declared[key] !== undefined && declared[key] !== old[key];

/** The provider makes up a name where none is declared. */
const hasOtherName: Coexistence = (old, declared) => declared.name !== old.name;

function contains(range: string, other: string): boolean {
  const [[network = "", length], [address = ""]] = [range.split("/"), other.split("/")];
  const [list, family] = [new BlockList(), network.includes(":") ? "ipv6" : "ipv4"] as const;
  try {
    list.addSubnet(network, Number(length), family);
  } catch {
    return false;
  }
  return list.check(address, family);
}

const overlaps = (a: string, b: string): boolean => contains(a, b) || contains(b, a);

const hasOtherAddresses: Coexistence = (old, declared) =>
  ["cidr_block", "ipv6_cidr_block"].every((key) => !overlaps(String(old[key]), String(declared[key])));

const anyOf =
  (...tests: readonly Coexistence[]): Coexistence =>
  (old, declared) =>
    tests.some((test) => test(old, declared));

const GROUPS: readonly (readonly [string, Coexistence])[] = [
  [
    `acm_certificate ec2_managed_prefix_list ec2_transit_gateway ec2_transit_gateway_route_table network_acl route_table
    vpc vpc_dhcp_options`,
    () => true,
  ],
  [
    `db_option_group db_parameter_group db_subnet_group docdb_cluster_parameter_group docdb_subnet_group
    elasticache_parameter_group elasticache_subnet_group iam_policy launch_configuration lb_target_group
    memorydb_parameter_group memorydb_subnet_group neptune_cluster_parameter_group neptune_parameter_group
    neptune_subnet_group placement_group rds_cluster_parameter_group redshift_parameter_group redshift_subnet_group`,
    hasOtherName,
  ],
  ["security_group", anyOf(differsIn("vpc_id"), hasOtherName)],
  ["subnet", anyOf(differsIn("vpc_id"), hasOtherAddresses)],
];

export const COEXISTENCE: ReadonlyMap<string, Coexistence> = new Map(
  GROUPS.flatMap(([types, test]) => typesIn(types).map((type) => [type, test])),
);
