# What to add to Prometheus's configuration. It also runs as it is.
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: ibwarden
    scrape_interval: 30s  # as watch's --interval; scraping more often gives the same figures again
    static_configs:
      - targets: ["127.0.0.1:9685"]
