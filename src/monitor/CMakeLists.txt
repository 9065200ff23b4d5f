ibwarden_part(monitor USES rollout audit formats report
              LIBRARIES Boost::headers SQLiteCpp Threads::Threads)
