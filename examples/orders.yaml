# A provisioned table with an index, a stream, expiry and backups.
apiVersion: dynamodb.aws.upbound.io/v1beta2
kind: Table
metadata:
  name: orders
spec:
  forProvider:
    region: eu-west-1
    attribute:
      - name: orderId
        type: S
      - name: customerId
        type: S
    hashKey: orderId
    readCapacity: 5
    writeCapacity: 5
    globalSecondaryIndex:
      - name: by-customer
        hashKey: customerId
        projectionType: ALL
        readCapacity: 5
        writeCapacity: 5
    streamEnabled: true
    streamViewType: NEW_IMAGE
    ttl:
      enabled: true
      attributeName: expiresAt
    pointInTimeRecovery:
      enabled: true
    tags:
      team: checkout
