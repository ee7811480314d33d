// Security groups, network ACLs and their rules.

import type { JsonObject } from "../../../../model/json.ts";
import type { IrregularTypes } from "../facts.ts";
import { render, textIn, withChecksum } from "../templates.ts";
import { defaultSecurityGroup } from "./lookups.ts";
import { blocksIn, lacks } from "./shared.ts";

const PROTOCOLS: Readonly<Record<string, string>> = { all: "-1", 1: "icmp", 6: "tcp", 17: "udp", 58: "icmpv6" };
const SOURCES = "[ {cidr_blocks}][ {ipv6_cidr_blocks}][ {prefix_list_ids}][ {source}]";

/** A protocol has a name and a number, "all" has no ports, and a group can name itself in two ways. */
function ruleKeyOf(values: JsonObject): string | undefined {
  const given = textIn(values, "protocol")?.toLowerCase();
  const protocol = PROTOCOLS[given ?? ""] ?? given;
  const source = values.self === true ? values.security_group_id : values.source_security_group_id;
  const traffic = protocol === "-1" ? "all" : "{protocol} {from_port}-{to_port}";
  return render(`{security_group_id} {type} ${traffic}${SOURCES}`, { ...values, protocol, source });
}

const allowsAll = (rule: JsonObject): boolean =>
  rule.protocol === "-1" &&
  [rule.cidr_blocks, rule.ipv6_cidr_blocks, rule.cidr_block, rule.ipv6_cidr_block]
    .flat()
    .every((range) => !range || range === "0.0.0.0/0" || range === "::/0");

const isDefaultEgress = (rule: JsonObject): boolean =>
  allowsAll(rule) && lacks("prefix_list_ids", "security_groups", "self", "description")(rule);

const isDefaultIngress = (rule: JsonObject): boolean =>
  rule.protocol === "-1" && lacks("cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids", "security_groups")(rule);

export const SECURITY_GROUPS: IrregularTypes = {
  aws_default_network_acl: {
    id: "{default_network_acl_id}",
    isDefault: (state) =>
      lacks("tags_all")(state) &&
      [...blocksIn(state, "ingress"), ...blocksIn(state, "egress")].every(
        (rule) => allowsAll(rule) && rule.action === "allow",
      ),
    wholeValues: ["ingress", "egress"],
  },
  aws_default_security_group: {
    key: "{vpc_id}",
    lookupOf: defaultSecurityGroup,
    isDefault: (state) =>
      lacks("tags_all")(state) &&
      blocksIn(state, "ingress").every(isDefaultIngress) &&
      blocksIn(state, "egress").every(isDefaultEgress),
    wholeValues: ["ingress", "egress"],
  },
  aws_network_acl_rule: {
    id: (values) =>
      render(withChecksum("nacl-", "{network_acl_id}-{rule_number}-{egress}-{protocol}-"), {
        egress: false,
        ...values,
      }),
    key: (values) => render(`{network_acl_id} ${values.egress ? "egress" : "ingress"} {rule_number}`, values),
  },
  aws_network_interface_sg_attachment: { id: "{security_group_id}_{network_interface_id}" },
  // AWS gives a new group a rule that allows all egress, and the create's later writes remove it.
  aws_security_group: {
    finishCreate: (state) => ({ egress: blocksIn(state, "egress").filter((rule) => !isDefaultEgress(rule)) }),
  },
  // The read goes by the arguments, and replaces an id that has an underscore with the true one.
  aws_security_group_rule: { id: "{security_group_id}_{type}", key: ruleKeyOf },
};
