# Add this to Prometheus's configuration. It also works as a whole configuration by itself.
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: ibwarden
    scrape_interval: 30s  # the same as watch's --interval; scraping more often gives the same figures again
    static_configs:
      - targets: ["127.0.0.1:9685"]
