// RDS, DocumentDB, Neptune, Redshift, DynamoDB and the caches.

import type { JsonObject } from "../../../../model/json.ts";
import { documentIn } from "../../../../model/json-text.ts";
import { listIn, objectIn } from "../../compare/fields.ts";
import type { IrregularRules, IrregularTypes } from "../facts.ts";
import { either, render, textIn } from "../templates.ts";
import { blocksIn, endpointAt, isAt, lacks, positions, published } from "./shared.ts";

/** AWS upgrades minor versions by itself, and cannot go back. */
function withNewerLiveVersion(declared: JsonObject, state: JsonObject): JsonObject {
  const [wanted, live] = [declared.engine_version, state.engine_version];
  if (typeof wanted !== "string" || typeof live !== "string" || !/^\d/.test(wanted)) return declared;
  return wanted.localeCompare(live, "en", { numeric: true }) < 0 ? { ...declared, engine_version: live } : declared;
}

/** AWS does not store a parameter's apply method unless its value changes too. */
function withLiveApplyMethods(declared: JsonObject, state: JsonObject): JsonObject {
  if (!Array.isArray(declared.parameter)) return declared;
  const settingOf = ({ name, value }: JsonObject): string => `${String(name).toLowerCase()}=${value}`;
  const methods = new Map(blocksIn(state, "parameter").map((live) => [settingOf(live), live.apply_method]));
  const parameter = listIn(declared.parameter)
    .map(objectIn)
    .map((one) => ({ ...one, apply_method: methods.get(settingOf(one)) ?? one.apply_method }));
  return { ...declared, parameter };
}

/** The names of the table and the hash key, and then the item's values for its keys. */
function itemIdOf(values: JsonObject): string | undefined {
  const item = objectIn(documentIn(values.item));
  const [hash, range] = [values.hash_key, values.range_key].map((key) => Object.values(objectIn(item[String(key)]))[0]);
  // An item that is not known yet is a placeholder.
  return render("{table_name}|{hash_key}|{hash}[|{range}]", { ...values, hash: hash ?? values.item, range });
}

/** The keys must be known in advance, so only the first four shards have them. A shard has up to six nodes. */
const MEMORYDB_NODES = positions(4).flatMap((shard) =>
  positions(6).flatMap((node) =>
    endpointAt(`shards.${shard}.nodes.${node}.endpoint`, `shard_node_${shard + 1}_${node + 1}_endpoint`),
  ),
);

const PARAMETER_GROUP: IrregularRules = { ignoreDifferences: withLiveApplyMethods };

export const DATABASES: IrregularTypes = {
  aws_db_cluster_snapshot: { id: "{db_cluster_snapshot_identifier}" },
  // Its id is its resource id. The read takes the identifier too, and then sets the id.
  aws_db_instance: {
    key: "{identifier}",
    isRenamable: true,
    locate: (declared, externalName) => {
      const id = externalName ?? textIn(declared, "identifier");
      return id === undefined ? undefined : { id };
    },
    idAttribute: "resource_id",
    createAction: "rds:CreateDBInstance",
    ignoreDifferences: withNewerLiveVersion,
    connectionDetails: published("endpoint", "address", "host=address", "username", "port", "password"),
  },
  aws_db_parameter_group: PARAMETER_GROUP,
  aws_db_proxy_default_target_group: {
    isDefault: (state) =>
      isAt("connection_pool_config.max_connections_percent", "100")(state) &&
      isAt("connection_pool_config.max_idle_connections_percent", "50")(state) &&
      isAt("connection_pool_config.connection_borrow_timeout", "120")(state) &&
      lacks("connection_pool_config.init_query", "connection_pool_config.session_pinning_filters")(state),
  },
  aws_db_proxy_target: {
    id: either(
      "{db_proxy_name}/{target_group_name}/RDS_INSTANCE/{db_instance_identifier}",
      "{db_proxy_name}/{target_group_name}/TRACKED_CLUSTER/{db_cluster_identifier}",
    ),
    key: "{db_proxy_name}/{target_group_name}[/{db_instance_identifier}][/{db_cluster_identifier}]",
  },
  aws_db_snapshot_copy: { id: "{target_db_snapshot_identifier}" },
  aws_rds_cluster: {
    ignoreDifferences: withNewerLiveVersion,
    connectionDetails: published("endpoint", "reader_endpoint", "master_username", "port"),
  },
  aws_rds_cluster_activity_stream: { id: "{resource_arn}" },
  aws_rds_cluster_parameter_group: PARAMETER_GROUP,
  aws_rds_global_cluster: { connectionDetails: published("endpoint") },
  aws_rds_instance_state: { key: "{identifier}", externalName: "{identifier}", isDefault: isAt("state", "available") },

  aws_docdb_cluster: {
    createAction: "rds:CreateDBCluster",
    connectionDetails: published("endpoint", "arn", "password=master_password"),
  },
  aws_docdb_cluster_parameter_group: PARAMETER_GROUP,
  aws_docdb_global_cluster: { id: "{global_cluster_identifier}" },
  aws_neptune_cluster_parameter_group: PARAMETER_GROUP,
  aws_neptune_parameter_group: PARAMETER_GROUP,
  aws_redshift_cluster: { createAction: "redshift:CreateCluster" },
  aws_redshift_snapshot_schedule_association: { id: "{cluster_identifier}/{schedule_identifier}" },
  aws_redshiftserverless_resource_policy: { id: "{resource_arn}" },

  aws_dynamodb_table_item: { id: itemIdOf, key: itemIdOf },
  aws_dynamodb_table_replica: {
    id: (values) => textIn(values, "global_table_arn")?.replace(/^arn:[^:]+:dynamodb:([^:]+):\d+:table\/(.+)/, "$2:$1"),
    key: "{global_table_arn}",
  },

  aws_elasticache_cluster: { connectionDetails: published("cluster_address", "port") },
  aws_elasticache_parameter_group: { id: "{name|lower}", key: "{name|lower}" },
  aws_elasticache_replication_group: {
    connectionDetails: published(
      "configuration_endpoint_address",
      "primary_endpoint_address",
      "reader_endpoint_address",
      "port",
    ),
  },
  aws_elasticache_serverless_cache: {
    connectionDetails: published(...endpointAt("endpoint"), ...endpointAt("reader_endpoint")),
  },
  aws_memorydb_cluster: { connectionDetails: published(...endpointAt("cluster_endpoint"), ...MEMORYDB_NODES) },
};
