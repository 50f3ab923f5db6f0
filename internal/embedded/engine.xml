<clickhouse>
  <users_config>{{html .ConfigPath}}</users_config>
  <timezone>UTC</timezone>
  <merge_tree>
    <!-- Replaced parts may hold purged text. -->
    <old_parts_lifetime>1</old_parts_lifetime>
    <cleanup_delay_period>1</cleanup_delay_period>
    <cleanup_delay_period_random_add>0</cleanup_delay_period_random_add>
    <max_cleanup_delay_period>3</max_cleanup_delay_period>
    <!-- An offset is committed once an insert returns. -->
    <fsync_after_insert>1</fsync_after_insert>
    <fsync_part_directory>1</fsync_part_directory>
    <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
  </merge_tree>
  <profiles>
    <default>
      <session_timezone>UTC</session_timezone>
    </default>
    <reader>
      <session_timezone>UTC</session_timezone>
      <!-- Clients such as Grafana set limits of their own, which 1 would refuse. -->
      <readonly>2</readonly>
    </reader>
    <engine>
      <max_sessions_for_user>1</max_sessions_for_user>
      <max_concurrent_queries_for_user>1</max_concurrent_queries_for_user>
      <constraints>
        <max_concurrent_queries_for_user><readonly/></max_concurrent_queries_for_user>
      </constraints>
    </engine>
  </profiles>
  <quotas><default/></quotas>
  <users>
    <!-- The engine logs in as this user, with no password, and holds its only session. -->
    <default>
      <password></password>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>engine</profile>
      <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
    </default>
    <{{.User}}>
      <password_sha256_hex>{{.PasswordHash}}</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
    </{{.User}}>
    <{{.Reader}}>
      <password_sha256_hex>{{.ReaderHash}}</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>reader</profile>
      <grants><query>GRANT SELECT, SHOW, CREATE TEMPORARY TABLE ON *.*</query></grants>
    </{{.Reader}}>
  </users>
</clickhouse>
