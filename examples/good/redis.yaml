# Config Connector's own webhook gives this kind no projectRef.
apiVersion: redis.cnrm.cloud.google.com/v1beta1
kind: RedisCluster
metadata:
  name: carts
  namespace: shop
spec:
  location: europe-west1
  shardCount: 3
