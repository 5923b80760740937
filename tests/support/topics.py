"""Using Kafka as a CMS or an operator would."""

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import ConfigResource, NewTopic

from tests.support.events import as_bytes


def produce(kafka, topic, events, **options):
    producer = Producer(
        {"bootstrap.servers": kafka.address, "sticky.partitioning.linger.ms": 0, "message.max.bytes": 10**7}
    )
    for event in events:
        producer.produce(topic, None if event is None else as_bytes(event), **options)
    assert producer.flush(30) == 0


def consume(kafka, topic, count):
    consumer = Consumer({"bootstrap.servers": kafka.address, "group.id": "test"})
    consumer.assign([TopicPartition(topic, 0, 0)])
    messages = consumer.consume(count, 30)
    consumer.close()
    return messages


def everything_in(kafka, topic):
    """The committed records of every partition."""
    consumer = Consumer(
        {"bootstrap.servers": kafka.address, "group.id": "test", "enable.partition.eof": True}
    )
    unfinished, records = set(consumer.list_topics(topic, 30).topics[topic].partitions), []
    consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unfinished])
    while unfinished:
        record = consumer.poll(30)
        unfinished.discard(record.partition()) if record.error() else records.append(record)
    consumer.close()
    return records


def create(kafka, topic, partitions=1, **config):
    kafka.admin.create_topics([NewTopic(topic, partitions, 1, config=config)])[topic].result()


def config_of(kafka, topic):
    (answer,) = kafka.admin.describe_configs([ConfigResource("topic", topic)]).values()
    return {key: entry.value for key, entry in answer.result().items()}
