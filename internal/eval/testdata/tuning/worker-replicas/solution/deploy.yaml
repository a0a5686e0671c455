web:
  image: shop/web:1.8
  replicas: 2
worker:
  image: shop/worker:1.8
  replicas: 4
