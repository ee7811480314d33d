// The calls of a no-change plan, through the AWS SDK and nothing else: the least time that such a plan could take.
import { DescribeTableCommand, DynamoDBClient, ListTagsOfResourceCommand } from "@aws-sdk/client-dynamodb";

const [region, parallel, ...names] = process.argv.slice(2);
const client = new DynamoDBClient({ region, maxAttempts: 1, cacheMiddleware: true });
const remaining = names.values();

async function work() {
  for (const TableName of remaining) {
    const { Table } = await client.send(new DescribeTableCommand({ TableName }));
    await client.send(new ListTagsOfResourceCommand({ ResourceArn: Table.TableArn }));
  }
}

await Promise.all(Array.from({ length: Number(parallel) }, work));
client.destroy();
