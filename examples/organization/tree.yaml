# Each unit may have accounts, and units of its own.
platform:
  accounts: [network, identity]
  units:
    security:
      accounts: [audit, log-archive]
apps:
  units:
    production:
      accounts: [shop-prod, billing-prod, search-prod]
    staging:
      accounts: [shop-staging, billing-staging, search-staging]
playground:
  accounts: [experiments, training]
