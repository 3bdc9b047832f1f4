<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS settings for the executor and the inference server, over a link that loses packets. -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <participant profile_name="nav_wam_participant" is_default_profile="true">
      <rtps>
        <propertiesPolicy>
          <properties>
            <!-- One packet a datagram, so that a loss costs a packet and not the whole image. -->
            <property>
              <name>fastdds.max_message_size</name>
              <value>1400</value>
            </property>
          </properties>
        </propertiesPolicy>
      </rtps>
    </participant>

    <!-- A reader asks for what it missed only after a heartbeat, which by default comes every 3 s.
         One sent with an image would overtake its packets, and have half of them sent again. -->
    <data_writer profile_name="nav_wam_writer" is_default_profile="true">
      <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
      <qos>
        <disable_heartbeat_piggyback>true</disable_heartbeat_piggyback>
      </qos>
      <times>
        <heartbeatPeriod><sec>0</sec><nanosec>50000000</nanosec></heartbeatPeriod>
        <nackResponseDelay><sec>0</sec><nanosec>1000000</nanosec></nackResponseDelay>
      </times>
    </data_writer>

    <!-- Packets that are only late get 25 ms more. -->
    <data_reader profile_name="nav_wam_reader" is_default_profile="true">
      <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
      <times>
        <heartbeatResponseDelay><sec>0</sec><nanosec>25000000</nanosec></heartbeatResponseDelay>
      </times>
    </data_reader>
  </profiles>
</dds>
