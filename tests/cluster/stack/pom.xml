<!-- The jars of the test stack. Each profile is one class path, which .ci/cluster copies to a folder. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sparkmine</groupId>
  <artifactId>test-stack</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <!-- The newest Spark that Delta Lake supports, and the Hadoop that it bundles. -->
    <spark.version>4.3.0</spark.version>
    <hadoop.version>3.5.0</hadoop.version>
    <!-- The newest Spark that Iceberg supports. -->
    <iceberg.spark.version>4.1.4</iceberg.spark.version>
  </properties>

  <profiles>
    <profile>
      <id>hadoop</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.hadoop</groupId>
          <artifactId>hadoop-common</artifactId>
          <version>${hadoop.version}</version>
        </dependency>
        <dependency>
          <groupId>org.apache.hadoop</groupId>
          <artifactId>hadoop-hdfs</artifactId>
          <version>${hadoop.version}</version>
        </dependency>
        <dependency>
          <groupId>org.apache.hadoop</groupId>
          <artifactId>hadoop-hdfs-client</artifactId>
          <version>${hadoop.version}</version>
        </dependency>
        <dependency>
          <groupId>org.apache.hadoop</groupId>
          <artifactId>hadoop-yarn-server-resourcemanager</artifactId>
          <version>${hadoop.version}</version>
        </dependency>
        <dependency>
          <groupId>org.apache.hadoop</groupId>
          <artifactId>hadoop-yarn-server-nodemanager</artifactId>
          <version>${hadoop.version}</version>
        </dependency>
        <dependency>
          <groupId>org.apache.hadoop</groupId>
          <artifactId>hadoop-yarn-server-timelineservice</artifactId>
          <version>${hadoop.version}</version>
        </dependency>
      </dependencies>
    </profile>

    <profile>
      <id>connectors</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.hadoop</groupId>
          <artifactId>hadoop-aws</artifactId>
          <version>${hadoop.version}</version>
        </dependency>
        <dependency>
          <groupId>io.delta</groupId>
          <artifactId>delta-spark_4.3_2.13</artifactId>
          <version>4.5.0</version>
          <exclusions>
            <!-- Only for tables in Unity Catalog. -->
            <exclusion>
              <groupId>io.unitycatalog</groupId>
              <artifactId>*</artifactId>
            </exclusion>
          </exclusions>
        </dependency>
        <dependency>
          <groupId>org.apache.spark</groupId>
          <artifactId>spark-avro_2.13</artifactId>
          <version>${spark.version}</version>
        </dependency>
        <dependency>
          <groupId>org.postgresql</groupId>
          <artifactId>postgresql</artifactId>
          <version>42.7.15</version>
        </dependency>
      </dependencies>
    </profile>

    <profile>
      <id>iceberg</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.iceberg</groupId>
          <artifactId>iceberg-spark-runtime-4.1_2.13</artifactId>
          <version>1.12.0</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
