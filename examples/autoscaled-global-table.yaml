# A provisioned table with autoscaled writes and a replica. It needs no ordering hints and no ignore lists.
apiVersion: dynamodb.evenkeel.dev/v1beta1
kind: Table
metadata:
  name: sessions
spec:
  forProvider:
    region: eu-west-1
    attribute:
      - name: sessionId
        type: S
    hashKey: sessionId
    readCapacity: 5
    writeCapacity: 5 # the starting value: the Target below holds it from then on
---
apiVersion: appautoscaling.evenkeel.dev/v1beta1
kind: Target
metadata:
  name: sessions-writes
spec:
  forProvider:
    region: eu-west-1
    serviceNamespace: dynamodb
    resourceId: table/sessions
    scalableDimension: dynamodb:table:WriteCapacityUnits
    minCapacity: 5
    maxCapacity: 200
---
apiVersion: appautoscaling.evenkeel.dev/v1beta1
kind: Policy
metadata:
  name: sessions-writes
spec:
  forProvider:
    region: eu-west-1
    serviceNamespaceRef:
      name: sessions-writes
    resourceIdRef:
      name: sessions-writes
    scalableDimensionRef:
      name: sessions-writes
    policyType: TargetTrackingScaling
    targetTrackingScalingPolicyConfiguration:
      targetValue: 70
      predefinedMetricSpecification:
        predefinedMetricType: DynamoDBWriteCapacityUtilization
---
apiVersion: dynamodb.evenkeel.dev/v1beta1
kind: TableReplica
metadata:
  name: sessions-east
spec:
  forProvider:
    region: us-east-1
    globalTableArnRef:
      name: sessions
    pointInTimeRecovery: true
